"""Hands the runs to local processes or to a cluster, and says how each of them ended."""

import threading
from collections.abc import Callable, Generator, Iterator, Mapping, Sequence
from concurrent.futures import FIRST_COMPLETED, CancelledError, Future, ThreadPoolExecutor, wait
from functools import partial
from pathlib import Path
from typing import Any

from skipbo_agents.execution.cluster import connect
from skipbo_train.sweeps import remote
from skipbo_train.sweeps.plan import Trial
from skipbo_train.sweeps.process import Job, run_in_process

Endings = Generator[tuple[Trial, str | None], None, None]
"""Each run as it ends, with why it failed, if it did. Closing this stops the others."""
Tick = Callable[[int], None]
"""Called now and then with the steps of the runs under way, as far as they are known."""


def run_here(trials: Sequence[Trial], out: Path, workers: int, tick: Tick) -> Endings:
    stopped, steps = threading.Event(), {trial.folder: 0 for trial in trials}

    def go_on(trial: Trial, done: int) -> bool:
        steps[trial.folder] = min(done, trial.recipe.steps)
        return not stopped.is_set()

    with ThreadPoolExecutor(workers) as executor:
        futures = {}
        try:
            for trial in trials:
                job = Job(trial.settings, out / trial.folder)
                futures[executor.submit(run_in_process, job, partial(go_on, trial))] = trial
            for future in _as_they_end(futures, lambda: tick(sum(steps.values()))):
                steps[futures[future].folder] = 0
                yield futures[future], future.result()
        finally:
            stopped.set()
            executor.shutdown(cancel_futures=True)


def run_on_cluster(trials: Sequence[Trial], out: Path, scheduler: str, tick: Tick) -> Endings:
    with connect(scheduler) as (executor, _):
        futures = {}
        for trial in trials:
            parcel = remote.pack(trial, out / trial.folder)
            futures[executor.submit(remote.run_parcel, parcel)] = trial
        for future in _as_they_end(futures, lambda: tick(0)):
            trial = futures.pop(future)  # or every run's files would stay in memory
            try:
                failure, files = future.result()
            except (Exception, CancelledError) as error:
                failure, files = f"the cluster lost it ({type(error).__name__}: {error})", {}
            remote.write_folder(out / trial.folder, files)
            yield trial, failure


def _as_they_end(
    futures: Mapping[Future[Any], Trial], tick: Callable[[], None]
) -> Iterator[Future[Any]]:
    """Waits in short spells, which also lets Windows take a Ctrl-C."""
    waiting = set(futures)
    while waiting:
        ended, waiting = wait(waiting, timeout=0.25, return_when=FIRST_COMPLETED)
        yield from ended
        tick()
