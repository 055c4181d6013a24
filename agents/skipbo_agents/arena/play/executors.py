"""Where tasks are played: in this process, in worker processes or on a cluster."""

import os
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import partial

from skipbo_agents.arena.play.entry import Entry
from skipbo_agents.arena.play.referee import play
from skipbo_agents.arena.play.scoring import Chunk, score
from skipbo_agents.arena.play.task import Task
from skipbo_agents.arena.play.timed_calls import Timer
from skipbo_agents.arena.play.workers import play_in_process, with_entries
from skipbo_agents.execution import open_pool, this_site

Executor = Callable[[Iterable[Task]], Iterator[Chunk]]
"""Gives each task's chunk, in order."""


@contextmanager
def open_executor(
    entries: Iterable[Entry], workers: int, scheduler: str | None, timed: bool
) -> Iterator[Executor]:
    entries, remote = list(entries), scheduler is not None
    if not (remote or workers > 1 or timed or any(entry.runs_code for entry in entries)):
        yield partial(map, _play_here)
        return
    packed = {entry.token: entry.packed(for_cluster=remote) for entry in entries}
    # A cluster's worker is a process already, but a user's agent could take it down.
    work = partial(_play, remote and not timed, _hash_seed(entries))
    with open_pool(workers, scheduler, packed) as pool:
        yield lambda tasks: pool.in_order(work, map(_lightened, tasks))


def _hash_seed(entries: list[Entry]) -> str:
    """The order of a set of strings follows it. Live agents play in the caller's process when
    they can, so elsewhere they get the caller's, if it has one that can be passed on."""
    callers = os.environ.get("PYTHONHASHSEED", "")
    could_play_here = not any(entry.runs_code for entry in entries)
    return callers if could_play_here and callers.isdecimal() else "0"


def _lightened(task: Task) -> Task:
    """Each worker has the agents' files already."""
    return replace(task, entries=tuple(Entry(e.name, token=e.token) for e in task.entries))


def _play_here(task: Task) -> Chunk:
    return score(task, play(task, Timer()))


def _play(trust_ours: bool, hash_seed: str, light: Task) -> Chunk:
    task = with_entries(light, this_site().shared)
    if trust_ours and all(entry.is_ours for entry in task.entries):
        return _play_here(task)
    return score(task, play_in_process(light, hash_seed))
