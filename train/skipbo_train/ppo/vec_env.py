"""A native SB3 VecEnv on the batch."""

import copy
import time
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from gymnasium.spaces import Box, Discrete
from stable_baselines3.common.monitor import Monitor
from stable_baselines3.common.vec_env import VecEnv
from stable_baselines3.common.vec_env.base_vec_env import VecEnvIndices, tile_images

from skipbo_agents.envs.attributes import RowAttributes, SharedBatch
from skipbo_agents.envs.versus import VersusBatch
from skipbo_env import Observation, SkipBoError, View
from skipbo_env.base.checks import seed_or_random
from skipbo_env.base.errors import shorten
from skipbo_env.envs.display import RENDER_FPS, RENDER_MODES
from skipbo_env.kernels.actions import ACTIONS
from skipbo_env.kernels.state import Array
from skipbo_env.observations import moves

Reward = Callable[[View, View], float]

MOST_SHOWN = 16  # games in one rendering: a frame of 512 tables would take most of a gigabyte


def make_vec_env(
    n_envs: int = 512,
    opponents: Any = "greedy",
    *,
    observation: str | Observation = "moves",
    reward: str | Reward = "progress",
    seed: int | None = None,
    **options: Any,
) -> "SkipBoVecEnv":
    """`n_envs` games for SB3, each with the learner in a random seat.

    `reward` is a name, or a function of the learner's view before its action and its view when it
    is next to move or the game is over. The other options are `SkipBo-v0`'s.
    """
    options |= {"observation": observation, "reward": "win" if callable(reward) else reward}
    if observation == "features":  # SB3 hands a policy floats anyway, and its wrappers cut ints
        options.setdefault("dtype", "float32")
    if observation == "moves" and "dtype" not in options:
        # As floats it would slow training by a third. Wrappers and buffers go by the space.
        batch = VersusBatch(n_envs, opponents, seed, dtype="int8", **options)
        batch.observation_space = Box(0, moves.space(2).high.astype(np.float32))
    else:
        batch = VersusBatch(n_envs, opponents, seed, **options)
    return SkipBoVecEnv(batch, reward if callable(reward) else None)


class SkipBoVecEnv(SharedBatch, VecEnv):
    """A row holds one seat's own trajectory: a step's reward includes all that happened until that
    seat's next move, so the loss of a game is credited to the loser's last action."""

    def __init__(self, batch: VersusBatch, reward: Reward | None = None) -> None:
        self.batch, self._reward = batch, reward
        self._attributes = RowAttributes(self)
        super().__init__(len(batch), batch.observation_space, Discrete(ACTIONS))
        self.metadata: dict[str, Any] = {
            "render_modes": list(RENDER_MODES),
            "render_fps": RENDER_FPS,
        }
        self.returns = np.zeros(self.num_envs)
        self._next_seed: int | None = None
        self._started = time.monotonic()
        self.set_options(None)

    def seed(self, seed: int | None = None) -> Sequence[int | None]:
        """One seed serves all the games, from the next reset on."""
        self._next_seed = seed_or_random(seed)
        return [self._next_seed] * self.num_envs

    def set_options(self, options: list[dict[str, Any]] | dict[str, Any] | None = None) -> None:
        """For the next reset only: `{"position": ...}`, or a list with options for each game."""
        self._positions = copy.deepcopy(self.batch.positions(options))

    def reset(self) -> Any:
        seed, positions, self._next_seed = self._next_seed, self._positions, None
        self.set_options(None)
        self.batch.start(seed, positions)
        self.returns[:] = 0
        return self._show(self._attributes.all)

    def action_masks(self) -> Array:
        return self.batch.masks().view(np.bool_)

    def step_async(self, actions: Array) -> None:
        self._actions = actions

    def step_wait(self) -> tuple[Any, Array, Array, list[dict[str, Any]]]:
        batch = self.batch
        rewards, terminated, truncated = self._play(self._actions)
        self.returns += rewards
        dones = terminated | truncated
        infos: list[dict[str, Any]] = [{} for _ in range(self.num_envs)]
        if len(ended := dones.nonzero()[0]):
            won, met, seats = batch.won(), batch.opponents, batch.seats
            for row in ended.tolist():
                infos[row] = {
                    "terminal_observation": batch.observe_one(row),
                    "TimeLimit.truncated": bool(truncated[row]),
                    "is_success": bool(won[row]),
                    "seat": int(seats[row]),
                    "opponents": met[row],
                    "episode": self._episode(row),
                }
            batch.restart(ended)
            self.returns[ended] = 0
        return self._show(ended), rewards, dones, infos

    def _play(self, actions: Array) -> tuple[Array, Array, Array]:
        if self._reward is None:
            return self.batch.play(actions)
        before = self._views()
        rewards, terminated, truncated = self.batch.play(actions)
        rewards[:] = list(map(_checked, map(self._reward, before, self._views())))
        return rewards, terminated, truncated

    def _views(self) -> list[View]:
        seats = self.batch.seats.tolist()
        return [self.batch.game(game).view(seat) for game, seat in enumerate(seats)]

    def _episode(self, row: int) -> dict[str, float]:
        """What SB3's Monitor would report."""
        seconds = time.monotonic() - self._started
        return {"r": float(self.returns[row]), "l": int(self.batch.lengths[row]), "t": seconds}

    def _show(self, started: Array) -> Any:
        if len(started):
            masks, seats = self.batch.masks()[started], self.batch.seats[started].tolist()
            for row, mask, seat in zip(started.tolist(), masks, seats, strict=True):
                self.reset_infos[row] = {"action_mask": mask, "seat": seat}
        if self.render_mode == "human":
            self.render()
        return self.batch.observe()

    def get_images(self) -> Sequence[Array | None]:
        if self.render_mode != "rgb_array":
            raise SkipBoError("pictures need make_vec_env(..., render_mode='rgb_array')")
        return self._attributes.call("render", self._attributes.all)

    def render(self, mode: str | None = None) -> Any:
        """The first games, as one picture or one text. `get_images` has them all."""
        if self.render_mode is None or mode not in (None, self.render_mode):
            return super().render(mode)
        frames = self._attributes.call("render", self._attributes.all[:MOST_SHOWN])
        if self.render_mode == "rgb_array":
            return tile_images(frames)
        return "\n\n".join(frames) if self.render_mode == "ansi" else None

    def env_method(
        self, method_name: str, *args: Any, indices: VecEnvIndices = None, **kwargs: Any
    ) -> list[Any]:
        return self._attributes.call(method_name, self._chosen(indices), *args, **kwargs)

    def get_attr(self, attr_name: str, indices: VecEnvIndices = None) -> list[Any]:
        return self._attributes.get(self._chosen(indices), attr_name)

    def set_attr(self, attr_name: str, value: Any, indices: VecEnvIndices = None) -> None:
        self._attributes.set(self._chosen(indices), attr_name, value)

    def env_is_wrapped(self, wrapper_class: type[Any], indices: VecEnvIndices = None) -> list[bool]:
        """Only in a Monitor, whose work this class does."""
        return [wrapper_class is Monitor] * len(self._chosen(indices))

    def _chosen(self, indices: VecEnvIndices) -> Array:
        if indices is None:
            return self._attributes.all
        listed: Any = [indices] if isinstance(indices, int | np.integer) else list(indices)
        rows: Array = self._attributes.all[listed]
        return rows

    def close(self) -> None:
        """The batch holds nothing to release."""


def _checked(reward: Any) -> Any:
    if not isinstance(reward, int | float | np.number | np.bool_) or not np.isfinite(reward):
        raise SkipBoError(f"a reward must be a finite number, not {shorten(reward)}")
    return reward
