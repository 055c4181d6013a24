"""Plays an opponent that is a user's code in a worker process, as the arena does.

There it can't end or hang the run unnoticed, and has the global generators to itself.
"""

import io
import pickle
import time
from collections.abc import Callable
from concurrent.futures import CancelledError
from functools import cache, partial
from pathlib import Path
from typing import Any, TypeVar

from skipbo_agents.arena.play.entry import Entry
from skipbo_agents.arena.play.referee import seed_global_generators
from skipbo_agents.arena.play.timed_calls import BATCH, IDLE, LOADING, Fault, WorkerTimer
from skipbo_agents.arena.play.workers import allowed_time, cannot_load, new_process
from skipbo_agents.drivers import Supervisor
from skipbo_agents.errors import AgentError
from skipbo_agents.execution import Died, this_site
from skipbo_train.run import failures

T = TypeVar("T")
Work = Callable[[object, Supervisor], T]

_TRAIL, _RESULT = "trail", "result"  # in the process's folder


def in_worker(opponent: Entry, seed: int, work: Work[T]) -> T:
    """What `work` returns, given the agent and a supervisor for its driver."""
    site, seen, since, hung = this_site(), b"", 0.0, False

    def watch() -> None:
        nonlocal seen, since, hung
        if site.closed:
            raise CancelledError
        trail = (process.folder / _TRAIL).read_bytes()
        if not trail or trail != seen:
            seen, since = trail, time.monotonic()
        elif time.monotonic() - since > allowed_time(trail[-1], failures.MOVE_TIME):
            hung = True
            process.stop()

    with site.process(partial(new_process, "0")) as process:
        (process.folder / _TRAIL).write_bytes(b"")
        try:
            process.call(_work, process.folder, opponent, seed, work, watch=watch)
        except Died as death:
            fault = Fault.timeout(failures.MOVE_TIME) if hung else Fault.crash(death.code)
            if (process.folder / _TRAIL).read_bytes().endswith(bytes([LOADING])):
                raise cannot_load(opponent.name, fault) from None
            raise AgentError(failures.stopped_by(opponent.name, fault)) from None
        result: T = pickle.loads((process.folder / _RESULT).read_bytes())
        return result


class _Timed(Supervisor):
    def __init__(self, opponent: Entry, timer: WorkerTimer) -> None:
        super().__init__("opponent")
        self._opponent, self._timer = opponent, timer

    def load(self) -> object:
        self._timer.note(bytes([LOADING]))
        (agent,) = self._opponent.make(1)
        self._timer.note(bytes([IDLE]))
        return agent

    def call(self, seat: int | None, moves: int, function: Callable[..., Any], *args: Any) -> Any:
        answer = self._timer.call(BATCH, moves, function, *args)
        if isinstance(answer, Fault):
            raise AgentError(failures.stopped_by(self._opponent.name, answer))
        return answer


@cache
def _timer(folder: Path) -> WorkerTimer:
    timer = WorkerTimer(io.FileIO(folder / _TRAIL, "a"))
    timer.limit = failures.MOVE_TIME
    return timer


def _work(folder: Path, opponent: Entry, seed: int, work: Work[Any]) -> None:
    """In the worker process."""
    seed_global_generators(0)  # its module runs only in this process's first task
    supervisor = _Timed(opponent, _timer(folder))
    agent = supervisor.load()
    seed_global_generators(seed)
    (folder / _RESULT).write_bytes(pickle.dumps(work(agent, supervisor)))
