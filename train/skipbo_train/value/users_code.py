"""Plays an opponent that is a user's code in a worker process, as the arena does.

There it can't end or hang the run unnoticed, and has the global generators to itself.
"""

import io
import pickle
import time
from collections.abc import Callable
from concurrent.futures import CancelledError
from contextlib import suppress
from functools import cache, partial
from pathlib import Path
from typing import Any, NoReturn, TypeVar

from skipbo_agents.arena.play.entry import Entry
from skipbo_agents.arena.play.global_generators import (
    LOAD_SEED,
    global_generators_kept,
    seed_global_generators,
)
from skipbo_agents.arena.play.timed_calls import BATCH, IDLE, LOADING, Fault, WorkerTimer
from skipbo_agents.arena.play.workers import allowed_time, cannot_load, new_process
from skipbo_agents.drivers import Supervisor
from skipbo_agents.errors import AgentError
from skipbo_agents.execution import Died, this_site
from skipbo_agents.protocols import Agent, is_batched
from skipbo_env import IllegalMoveError, SkipBoError
from skipbo_train.run import failures

T = TypeVar("T")
Work = Callable[[object, Supervisor], T]

_TRAIL, _RESULT = "trail", "result"  # in the process's folder
_SHARED = (
    ". Training plays several games at once, so if it remembers anything between moves, keep that "
    "in a class with reset(seed), of which each game gets a copy"
)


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
    """Loads the opponent and calls it, each with a time limit. Any fault ends the run."""

    def __init__(self, opponent: Entry, timer: WorkerTimer) -> None:
        super().__init__("opponent")
        self._opponent, self._timer = opponent, timer
        self.agent = self._load()

    def _load(self, *taken: Agent) -> Agent:
        self._timer.note(bytes([LOADING]))
        with global_generators_kept():
            (agent,) = self._opponent.make(1, taken, LOAD_SEED)
        self._timer.note(bytes([IDLE]))
        return agent

    def copy(self, agent: Any) -> Any:
        with suppress(SkipBoError):
            return super().copy(agent)
        return self._load(agent)  # as the arena does, though a class may be slow to make

    def call(self, seat: int | None, moves: int, function: Callable[..., Any], *args: Any) -> Any:
        answer = self._timer.call(BATCH, moves, function, *args)
        if isinstance(answer, Fault):
            self._stop(answer)
        return answer

    def blame(self, agent: Any, row: int, error: Exception) -> None:
        self._stop(Fault.illegal(error) if isinstance(error, IllegalMoveError) else Fault.of(error))

    def _stop(self, fault: Fault) -> NoReturn:
        shared = not hasattr(self.agent, "reset") and not is_batched(self.agent)
        hint = _SHARED if shared and fault.cause != "timeout" else ""
        raise AgentError(failures.stopped_by(self._opponent.name, fault) + hint)


@cache
def _timer(folder: Path) -> WorkerTimer:
    timer = WorkerTimer(io.FileIO(folder / _TRAIL, "a"))
    timer.limit = failures.MOVE_TIME
    return timer


def _work(folder: Path, opponent: Entry, seed: int, work: Work[Any]) -> None:
    """In the worker process."""
    supervisor = _Timed(opponent, _timer(folder))
    seed_global_generators(seed)
    (folder / _RESULT).write_bytes(pickle.dumps(work(supervisor.agent, supervisor)))
