"""One game against opponents. A call from Python costs more than the rules, so it makes few."""

from typing import Any

import numpy as np

from skipbo_agents.envs import kernels
from skipbo_agents.envs.versus import VersusBatch
from skipbo_env.game.legality import mask_of
from skipbo_env.kernels.actions import ACTIONS
from skipbo_env.kernels.state import Array
from skipbo_env.observations import planes

_INT8 = np.dtype(np.int8)


class VersusOne(VersusBatch):
    """A `VersusBatch` of one game, with plain numbers in place of arrays of one."""

    def __init__(self, opponents: Any, **options: Any) -> None:
        super().__init__(1, opponents, **options)
        is_planes = self._encoder.observation == "planes"
        self._planes = self.observation_space.shape if is_planes else None

    @property
    def seat(self) -> int:
        seat: int = self.seats.item(0)
        return seat

    def play_one(self, action: Any) -> tuple[float, bool, bool]:
        """As `play`."""
        states, seat, outcome = self._ready_states(), self.seats.item(0), kernels.REFUSED
        if (type(action) is int or isinstance(action, np.integer)) and 0 <= action < ACTIONS:
            outcome = kernels.move_one(states, seat, int(action))
        if outcome == kernels.REFUSED:
            reward, terminated, truncated = (row.item() for row in self.play([action]))
            return reward, terminated, truncated
        if outcome == kernels.OTHERS_TO_MOVE:
            self._let_opponents_move()
        return kernels.settle_one(states, seat, self._reward, self._paid)

    def observe_with_info(self) -> tuple[Any, dict[str, Any]]:
        states, seat = self._ready_states(), self.seats.item(0)
        if self._planes is None:
            observation, mask = self._encoder.one(states, seat), mask_of(states, seat)
        else:
            observation, mask = np.empty(self._planes, _INT8), np.empty(ACTIONS, _INT8)
            planes.write_with_mask(states, seat, observation, mask)
        return observation, {"action_mask": mask, "seat": seat}

    def mask(self) -> Array:
        return mask_of(self._ready_states(), self.seat)
