"""Hands the runs to local processes or to a cluster, and says how each of them ended."""

from collections.abc import Callable, Generator, Sequence
from contextlib import suppress
from functools import partial
from pathlib import Path

from skipbo_agents.execution import open_pool
from skipbo_agents.execution.cluster import ClusterError
from skipbo_agents.execution.pool import as_they_end
from skipbo_train.sweeps import remote
from skipbo_train.sweeps.plan import Trial
from skipbo_train.sweeps.process import Job, run_in_process

Endings = Generator[tuple[Trial, str | None], None, None]
"""Each run as it ends, with why it failed, if it did. Closing this stops the others."""
Tick = Callable[[int], None]
"""Called now and then with the steps of the runs under way, as far as they are known."""


def run_here(trials: Sequence[Trial], out: Path, workers: int, tick: Tick) -> Endings:
    steps = {trial.folder: 0 for trial in trials}

    def report(trial: Trial, done: int) -> None:
        steps[trial.folder] = min(done, trial.recipe.steps)

    with open_pool(workers) as pool:
        running = {}
        for trial in trials:
            job = Job(trial.settings, out / trial.folder)
            running[pool.submit(run_in_process, job, partial(report, trial))] = trial
        for future in as_they_end(running, lambda: tick(sum(steps.values()))):
            steps[running[future].folder] = 0
            yield running[future], future.result()


def run_on_cluster(trials: Sequence[Trial], out: Path, scheduler: str, tick: Tick) -> Endings:
    fetched = {trial.folder: 0 for trial in trials}  # the steps of the folder that we have

    def fetch_news() -> None:
        steps = {}
        with suppress(ClusterError):  # each run will say so
            steps, left_at = map(pool.notes.get, (remote.STEPS, remote.LEFT_AT))
            for trial in running.values():
                if left_at.get(trial.folder, 0) > fetched[trial.folder]:
                    remote.write_folder(out / trial.folder, remote.left_folder(pool.notes, trial))
                    fetched[trial.folder] = left_at[trial.folder]
        tick(sum(min(steps.get(each.folder, 0), each.recipe.steps) for each in running.values()))

    with open_pool(1, scheduler, remote.named_files(trials)) as pool:
        running = {
            pool.submit(remote.run, trial, remote.read_folder(out / trial.folder)): trial
            for trial in trials
        }
        for future in as_they_end(running, fetch_news):
            trial = running.pop(future)  # or every run's files would stay in memory
            try:
                failure, files = future.result()
            except ClusterError as error:
                failure, files = str(error), {}
            remote.write_folder(out / trial.folder, files)
            with suppress(ClusterError):
                remote.forget(pool.notes, trial)
            yield trial, failure
