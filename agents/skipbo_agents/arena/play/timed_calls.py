"""Calls a user's agent: times it, and leaves a trail that outlives the process."""

import faulthandler
import io
import time
import traceback
from collections.abc import Callable
from typing import Any, NamedTuple

from skipbo_agents.execution.reaper import NoForkReturns
from skipbo_agents.loading.code import describe
from skipbo_env import IllegalMoveError
from skipbo_env.kernels.jit import on_compiling

CAUSES = ("error", "illegal", "timeout", "crash")
# The bytes of a trail: the game's actions, which are lower, and what the process does now.
CALLING = 110  # plus the seat
LOADING = 120  # plus the agent
BATCH, COMPILING, IDLE = 130, 131, 132


class Fault(NamedTuple):
    cause: str
    detail: str
    trace: str = ""

    @classmethod
    def of(cls, error: BaseException) -> "Fault":
        frames = error.__traceback__ and error.__traceback__.tb_next  # without our own
        trace = "".join(traceback.format_exception(type(error), error, frames))
        return cls("error", describe(error), trace[-8000:])

    @classmethod
    def illegal(cls, error: IllegalMoveError) -> "Fault":
        return cls("illegal", str(error))

    @classmethod
    def crash(cls, code: int) -> "Fault":
        return cls("crash", f"signal {-code}" if code < 0 else f"exit code {code}")

    @classmethod
    def timeout(cls, limit: float) -> "Fault":
        return cls("timeout", f"no move within {limit:g} s")


class Timer:
    """The timer in the caller's own process, where an agent has no time limit."""

    passes: tuple[type[BaseException], ...] = (KeyboardInterrupt,)

    def __init__(self) -> None:
        self.seconds = 0.0  # that the last call took
        self._alone = NoForkReturns()

    def note(self, marks: bytes) -> None:
        """Add to the trail."""

    def new_game(self) -> None:
        """Clear the trail."""

    def call(self, mark: int, moves: int, function: Callable[..., Any], *args: Any) -> Any:
        """What the function returns, or a Fault."""
        start = time.perf_counter()
        try:
            with self._alone:
                return function(*args)
        except self.passes:
            raise
        except BaseException as error:
            return Fault.of(error)
        finally:
            self.seconds = time.perf_counter() - start


class WorkerTimer(Timer):
    """The timer in a worker process. Time that Numba spends compiling is not the agent's."""

    passes = ()

    def __init__(self, trail: io.FileIO) -> None:
        super().__init__()
        self.limit, self.stacks = 0.0, False
        self._trail, self._mark = trail, IDLE
        self._compiling = 0.0
        on_compiling(self._start_compiling, self._end_compiling)

    def note(self, marks: bytes) -> None:
        self._trail.write(marks)

    def new_game(self) -> None:
        self._trail.truncate(0)

    def call(self, mark: int, moves: int, function: Callable[..., Any], *args: Any) -> Any:
        self._mark, self._compiling = mark, 0.0
        self.note(bytes([mark]))
        if self.stacks:
            faulthandler.dump_traceback_later(self.limit * moves)  # shows where it is stuck
        returned = super().call(mark, moves, function, *args)
        if self.stacks:
            faulthandler.cancel_dump_traceback_later()
        self._mark = IDLE
        self.note(bytes([IDLE]))
        self.seconds -= self._compiling
        return Fault.timeout(self.limit) if self.seconds > self.limit * moves else returned

    def _start_compiling(self) -> None:
        if self._mark != IDLE:
            self._compiling -= time.perf_counter()
            self.note(bytes([COMPILING]))

    def _end_compiling(self) -> None:
        if self._mark != IDLE:
            self._compiling += time.perf_counter()
            self.note(bytes([self._mark]))
