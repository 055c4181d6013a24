"""Plays a task in a worker process, and makes a forfeit of an agent that hangs or ends it.

The process leaves two files in its folder: the games that it has finished, and the trail of the
game in play. So its death costs that one game.
"""

import faulthandler
import io
import os
import pickle
import signal
import tempfile
import time
from collections.abc import Iterator, Mapping
from concurrent.futures import CancelledError
from contextlib import suppress
from dataclasses import replace
from functools import cache, partial
from pathlib import Path

import numpy as np

from skipbo_agents.arena.play.entry import Entry
from skipbo_agents.arena.play.referee import play
from skipbo_agents.arena.play.task import Played, Task
from skipbo_agents.arena.play.timed_calls import (
    BATCH,
    CALLING,
    COMPILING,
    IDLE,
    LOADING,
    Fault,
    WorkerTimer,
)
from skipbo_agents.errors import AgentError
from skipbo_agents.execution import Died, Process, this_site
from skipbo_env.kernels.actions import ACTIONS

GRACE = 0.5  # seconds past the limit, in which a move that is merely late costs no new process
LOAD_TIME = 300  # seconds
RETRIES = 3  # of a worker that dies while no agent is at work
_ENTRIES, _FINISHED, _TRAIL = "entries", "finished", "trail"  # in the process's folder
_ONE_THREAD = ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS")


def with_entries(task: Task, entries: Mapping[str, Entry]) -> Task:
    """The task with the whole entries in place of their tokens."""
    return replace(task, entries=tuple(entries[entry.token] for entry in task.entries))


class _Lost(Exception):
    """The process is gone. `mark` is what it was doing, and `actions` the game so far."""

    def __init__(self, fault: Fault, folder: Path) -> None:
        trail = (folder / _TRAIL).read_bytes()
        self.fault, self.finished = fault, _finished(folder)
        self.actions = bytes(byte for byte in trail if byte < ACTIONS)
        self.mark = next((b for b in reversed(trail) if b >= ACTIONS and b != COMPILING), IDLE)


def play_in_process(task: Task, hash_seed: str) -> Iterator[Played]:
    """In a pool that shares the entries, by their tokens."""
    retries = RETRIES
    while True:
        try:
            with this_site().process(partial(_start, hash_seed)) as process:
                finished = _watched(process, task)
            yield from finished
            return
        except _Lost as lost:
            yield from lost.finished
            task = replace(task, games=task.games[sum(len(p.lengths) for p in lost.finished) :])
            if lost.mark == BATCH:  # only one game at a time can tell which was to blame
                task = replace(task, one_by_one=True)
            elif lost.mark < LOADING:
                faults = {task.games[0]: (lost.mark - CALLING, lost.fault)}
                seconds = np.zeros(task.contest.agents)
                yield Played(lost.actions, [len(lost.actions)], seconds, faults)
                task = replace(task, games=task.games[1:])
                if not task.games or task.debug:
                    return
            elif lost.mark != IDLE or not (retries := retries - 1):
                raise _give_up(task, lost) from None


def new_process(hash_seed: str) -> Process:
    threads = {name: os.environ.get(name, "1") for name in _ONE_THREAD}
    return Process({**this_site().environment, **threads, "PYTHONHASHSEED": hash_seed})


def _start(hash_seed: str) -> Process:
    process = new_process(hash_seed)
    try:
        (process.folder / _ENTRIES).write_bytes(pickle.dumps(this_site().shared))
    except BaseException:
        process.close()
        raise
    return process


def _watched(process: Process, task: Task) -> list[Played]:
    site, folder = this_site(), process.folder
    seen, since, hung = (b"", 0), 0.0, False
    for name in (_FINISHED, _TRAIL):
        (folder / name).write_bytes(b"")

    def watch() -> None:
        nonlocal seen, since, hung
        if site.closed:
            raise CancelledError
        trail = (folder / _TRAIL).read_bytes()
        if not trail or (trail, (folder / _FINISHED).stat().st_size) != seen:
            seen, since = (trail, (folder / _FINISHED).stat().st_size), time.monotonic()
        elif time.monotonic() - since > allowed_time(trail[-1], task.move_time):
            hung = True
            process.stop()

    try:
        process.call(_play, task, folder, watch=watch)
    except Died as death:
        fault = Fault.timeout(task.move_time) if hung else Fault.crash(death.code)
        raise _Lost(fault, folder) from None
    return _finished(folder)


def allowed_time(mark: int, move_time: float) -> float:
    """For what a trail's last byte says that the process is doing."""
    if CALLING <= mark < LOADING or mark == BATCH:
        return move_time + GRACE
    return LOAD_TIME if LOADING <= mark <= COMPILING else float("inf")


def _finished(folder: Path) -> list[Played]:
    games = []
    with open(folder / _FINISHED, "rb") as file, suppress(EOFError, pickle.UnpicklingError):
        while True:
            games.append(pickle.load(file))
    return games


def _give_up(task: Task, lost: _Lost) -> AgentError:
    if lost.mark == IDLE:
        return AgentError(
            f"a worker stopped {RETRIES} times between moves ({lost.fault.detail}); "
            "see what it printed above, and check that memory suffices"
        )
    return cannot_load(task.entries[lost.mark - LOADING].name, lost.fault)


def cannot_load(name: str, fault: Fault) -> AgentError:
    why = (
        f"it took over {LOAD_TIME} s"
        if fault.cause == "timeout"
        else f"it ended its process ({fault.detail})"
    )
    return AgentError(f"can't load {name}: {why}")


def _play(task: Task, folder: Path) -> None:
    """In the worker process."""
    entries, timer = _move_in(folder)
    timer.limit, timer.stacks = task.move_time, task.stacks
    if task.stacks:
        faulthandler.enable()
    with open(folder / _FINISHED, "ab") as finished:
        try:
            for played in play(with_entries(task, entries), timer):
                pickle.dump(played, finished)
                finished.flush()
        except KeyboardInterrupt:  # an agent's own, since the terminal's doesn't come here
            os._exit(128 + signal.SIGINT)


@cache
def _move_in(folder: Path) -> tuple[dict[str, Entry], WorkerTimer]:
    tempfile.tempdir = tempfile.mkdtemp(dir=folder)  # an agent's files go when the process does
    entries = pickle.loads((folder / _ENTRIES).read_bytes())
    return entries, WorkerTimer(io.FileIO(folder / _TRAIL, "a"))
