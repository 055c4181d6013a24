"""Where tasks are played: in this process, in worker processes or on a cluster."""

import threading
import uuid
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import CancelledError, Executor, Future, ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import replace
from functools import partial

from skipbo_agents.arena.play.entry import Entry
from skipbo_agents.arena.play.referee import play
from skipbo_agents.arena.play.scoring import Chunk, score
from skipbo_agents.arena.play.task import Task
from skipbo_agents.arena.play.timed_calls import Watch
from skipbo_agents.arena.play.workers import Guard
from skipbo_agents.execution.cluster import ClusterError, connect
from skipbo_env import SkipBoError

AHEAD = 4  # tasks for each worker that are sent before the first of them is back
LINGER = 10  # seconds for which a cluster's worker keeps its agents' process after a task

Venue = Callable[[Iterable[Task]], Iterator[Chunk]]
"""Gives each task's chunk, in order."""


@contextmanager
def open_venue(
    entries: Iterable[Entry], workers: int, scheduler: str | None, timed: bool
) -> Iterator[Venue]:
    entries = list(entries)
    if scheduler is not None:
        packed = {entry.token: entry.packed(for_cluster=True) for entry in entries}
        with connect(scheduler) as (executor, threads):
            work = partial(_play_on_cluster, uuid.uuid4().hex, timed)
            yield partial(_blaming_the_cluster, partial(_in_order, executor, threads, work, packed))
    elif workers > 1 or timed or any(entry.runs_code for entry in entries):
        packed = {entry.token: entry.packed(for_cluster=False) for entry in entries}
        guard, executor = Guard(), ThreadPoolExecutor(workers)
        try:
            yield partial(_in_order, executor, workers, partial(_play_guarded, guard), packed)
        finally:
            guard.close()
            executor.shutdown(cancel_futures=True)
    else:
        yield partial(map, _play_here)


def _play_here(task: Task) -> Chunk:
    return score(task, play(task, Watch()))


def _play_guarded(guard: Guard, task: Task) -> Chunk:
    return score(task, guard.play(task))


def _in_order(
    executor: Executor,
    workers: int,
    work: Callable[[Task], Chunk],
    packed: dict[str, Entry],
    tasks: Iterable[Task],
) -> Iterator[Chunk]:
    waiting: deque[Future[Chunk]] = deque()
    for task in tasks:
        entries = tuple(packed[entry.token] for entry in task.entries)
        waiting.append(executor.submit(work, replace(task, entries=entries)))
        if len(waiting) >= AHEAD * workers:
            yield _result(waiting.popleft())
    while waiting:
        yield _result(waiting.popleft())


def _result(future: Future[Chunk]) -> Chunk:
    """Wait in short spells, since Windows takes no Ctrl-C during an endless one."""
    while True:
        try:
            return future.result(timeout=0.5)
        except TimeoutError:
            if future.done():
                return future.result()


def _blaming_the_cluster(venue: Venue, tasks: Iterable[Task]) -> Iterator[Chunk]:
    try:
        yield from venue(tasks)
    except SkipBoError:
        raise
    except (Exception, CancelledError) as error:
        raise ClusterError(
            f"the cluster could not finish ({type(error).__name__}: {error}); "
            "see the logs of its scheduler and workers"
        ) from error


_guards: dict[str, tuple[Guard, threading.Timer]] = {}
_guards_lock = threading.Lock()


def _play_on_cluster(run: str, timed: bool, task: Task) -> Chunk:
    """A user's agent gets a process of its own here too, or it could take the worker with it."""
    if not timed and all(entry.is_ours for entry in task.entries):
        return _play_here(task)
    key = f"{run} {threading.get_ident()}"
    with _guards_lock:
        guard, timer = _guards.pop(key, (Guard(), None))
    if timer is not None:
        timer.cancel()
    try:
        return _play_guarded(guard, task)
    finally:
        timer = threading.Timer(LINGER, _dismiss, [key])
        timer.daemon = True
        with _guards_lock:
            _guards[key] = guard, timer
        timer.start()


def _dismiss(key: str) -> None:
    with _guards_lock:
        guard, _ = _guards.pop(key, (Guard(), None))
    guard.close()
