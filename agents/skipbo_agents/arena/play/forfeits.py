"""A supervisor under which an agent that fails loses that game only."""

from collections.abc import Callable
from typing import Any

import numpy as np

from skipbo_agents.drivers import CallError, Supervisor
from skipbo_agents.programs.faults import Fault
from skipbo_env import Rules
from skipbo_env.kernels import many
from skipbo_env.kernels.state import States


class Forfeits(Supervisor):
    def __init__(self, states: States) -> None:
        super().__init__()
        self._states = states
        self.faults: dict[int, tuple[int, Fault]] = {}  # by row: the seat and its fault
        self.failed_calls = 0

    def admit(self, agent: Any, rules: Rules) -> None:
        """The arena has tried it at this table already."""

    def call(self, function: Callable[..., Any], *args: Any) -> Any:
        try:
            return function(*args)
        except (Exception, SystemExit) as error:
            self.failed_calls += 1
            raise CallError(Fault.of(error)) from None

    def blame(self, agent: Any, row: int, error: Exception) -> None:
        fault = error.cause if isinstance(error, CallError) else Fault.of_move(error)
        self.add(row, int(self._states["mover"][row]), fault)

    def add(self, row: int, seat: int, fault: Fault) -> None:
        self.faults[row] = (seat, fault)
        many.forfeit(self._states, np.array([row], np.int64))  # `scoring` names the loser
