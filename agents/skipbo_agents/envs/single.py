"""`SkipBo-v0`, the Gymnasium environment."""

from typing import Any

import gymnasium
import numpy as np

from skipbo_agents.envs.attributes import SharedBatch, refuse_if_fixed
from skipbo_agents.envs.kernels import NO_MOVE, REFUSED, TERMINATED, TRUNCATED, step_one
from skipbo_agents.envs.versus import Positions, VersusBatch
from skipbo_env.base.checks import flag, seed_or_random
from skipbo_env.base.errors import IllegalMoveError
from skipbo_env.envs.display import RENDER_FPS, RENDER_MODES
from skipbo_env.envs.options import start_position
from skipbo_env.game import Game, Match
from skipbo_env.kernels import many
from skipbo_env.kernels.actions import ACTIONS
from skipbo_env.kernels.state import Array

_ASSIGNED = -1  # Gymnasium's `np_random_seed` for a generator that the caller has assigned


def seed_for_deals(env: Any, seed: int | None) -> int | None:
    """`reset`'s own seed, or else one from a generator that was assigned to `np_random`."""
    if seed is None and env.np_random_seed == _ASSIGNED:
        return int(env.np_random.integers(2**63))
    return seed


class _OneGame(VersusBatch):
    """A call from Python costs more than the rules, so most steps here make only one."""

    def __init__(self, opponents: Any, seed: int, **options: Any) -> None:
        super().__init__(1, opponents, seed, max_episode_steps=None, **options)
        is_planes = self._encoder.observation == "planes"
        self._planes = self._encoder.empty(1)[0] if is_planes else np.empty(0, np.int8)
        self.seat, self.mask = 0, np.zeros(ACTIONS, np.int8)

    def begin(self, seed: int | None, positions: Positions) -> None:
        self.start(seed, positions)
        self.seat = self.seats.item(0)
        self._step(NO_MOVE, self._paid.copy())  # what is earned so far is paid with the first step

    def play_one(self, action: Any) -> tuple[float, int]:
        """The reward, and whether the game goes on."""
        reward, outcome = 0.0, REFUSED
        if (type(action) is int or isinstance(action, np.integer)) and 0 <= action < ACTIONS:
            reward, outcome = self._step(int(action), self._paid)
        if outcome == REFUSED:  # a Move, or what the batch has to refuse
            return self.play([action])[0].item(), self._step(NO_MOVE, self._paid)[1]
        while outcome >= 0:
            self._ready = False  # until the opponent has moved: it may raise
            self.lineup.driver_at(0, outcome).move(self._all)
            self._ready = True
            reward, outcome = self._step(NO_MOVE, self._paid)
        return reward, outcome

    def give_up(self) -> float:
        """The learner forfeits, for this reward."""
        many.forfeit(self._states, self._all)
        return self._step(NO_MOVE, self._paid)[0]

    def _step(self, action: int, paid: Array) -> tuple[float, int]:
        states = self._ready_states()
        return step_one(states, self.seat, action, self._reward, paid, self._planes, self.mask)

    def seen(self) -> Any:
        return self._planes.astype(self._dtype) if len(self._planes) else self.observe_one(0)

    def legal(self) -> Array:
        self._ready_states()
        return self.mask.astype(np.bool_)


class SkipBoEnv(SharedBatch, gymnasium.Env[Any, Any]):
    """One learner against opponents, from a random seat. The options are `VersusBatch`'s.

    Every step's `info` has `is_success`, since a wrapper may end the episode at any of them. With
    `steady_info`, so has that of `reset`.
    """

    metadata = {"render_modes": list(RENDER_MODES), "render_fps": RENDER_FPS}  # noqa: RUF012
    batch: _OneGame

    def __init__(
        self,
        opponents: Any = "greedy",
        *,
        seed: int | None = None,
        steady_info: bool = False,
        **options: Any,
    ) -> None:
        super().reset(seed=seed_or_random(seed))  # Gymnasium's own choice would have 128 bits
        self.batch = _OneGame(opponents, self.np_random_seed, **options)
        self.observation_space = self.batch.observation_space
        self.action_space = gymnasium.spaces.Discrete(ACTIONS)
        self._steady, self._over = flag("steady_info", steady_info), False

    @property
    def seat(self) -> int:
        """The learner's seat in this episode."""
        return self.batch.seat

    @property
    def game(self) -> Game | Match:
        """The round in play, or the match. Read it freely, but step only a `copy()`."""
        return self.batch.game(0)

    def set_wrapper_attr(self, name: str, value: Any, **options: Any) -> bool:
        if name not in vars(self):  # a subclass's own attribute stays settable
            refuse_if_fixed(name)
        return super().set_wrapper_attr(name, value, **options)

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Any, dict[str, Any]]:
        """With `options["position"]`, the learner takes the seat that is to move there."""
        self.batch.begin(seed_for_deals(self, seed), [start_position(options)])
        super().reset(seed=None if seed is None else int(seed))
        self._over = False
        observation, info = self._show(won=False)
        if not self._steady:
            del info["is_success"]
        return observation, info

    def step(self, action: Any) -> tuple[Any, float, bool, bool, dict[str, Any]]:
        """The learner's action, and all that the others do before its next."""
        if self._over:
            raise IllegalMoveError("the game is over; call reset()")
        reward, outcome = self.batch.play_one(action)
        terminated, truncated = outcome == TERMINATED, outcome == TRUNCATED
        self._over = terminated or truncated
        observation, info = self._show(won=terminated and self.batch.won().item())
        return observation, reward, terminated, truncated, info

    def _show(self, won: bool) -> tuple[Any, dict[str, Any]]:
        game = self.batch
        if game.display.mode == "human":
            self.render()
        return game.seen(), {"action_mask": game.mask.copy(), "seat": game.seat, "is_success": won}

    def action_masks(self) -> Array:
        """Which actions are legal, as booleans, under the name that sb3-contrib looks for."""
        return self.batch.legal()

    def render(self) -> Any:
        """The table as the learner sees it, unless `render_view` says otherwise."""
        return self.batch.show(0)
