"""A native SB3 VecEnv on the batch."""

import copy
import time
from collections.abc import Callable, Sequence
from typing import Any

import gymnasium
import numpy as np
from stable_baselines3.common.monitor import Monitor
from stable_baselines3.common.vec_env import VecEnv
from stable_baselines3.common.vec_env.base_vec_env import VecEnvIndices, tile_images

from skipbo_agents.envs import VersusBatch
from skipbo_agents.envs.attributes import RowAttributes
from skipbo_agents.envs.normalising import widen_space_of_new_wrapper
from skipbo_agents.envs.rows import Rows
from skipbo_env import Observation, Rules, SkipBoError, View
from skipbo_env.base.checks import seed_or_random
from skipbo_env.base.errors import shorten
from skipbo_env.envs.display import RENDER_FPS, RENDER_MODES, Rendering
from skipbo_env.kernels.actions import ACTIONS
from skipbo_env.kernels.state import Array
from skipbo_train.ppo.stacking import rows_of

Reward = Callable[[View, View], float]

MOST_SHOWN = 16  # games in one rendering: a frame of 512 tables would take most of a gigabyte
_NOT_HERE = {
    "steady_info": "SB3 takes an `episode` in an info for the end of one",
    "autoreset_mode": "SB3 always deals again in the same step",
}


def make_vec_env(
    n_envs: int = 512,
    opponents: Any = "greedy",
    *,
    observation: str | Observation = "moves",
    reward: str | Reward = "progress",
    seed: int | None = None,
    max_episode_steps: int | None = None,
    render_mode: str | None = None,
    render_view: int | str | None = None,
    **options: Any,
) -> "SkipBoVecEnv":
    """`n_envs` games for SB3, each with the learner in a random seat.

    `reward` is a name, or a function of the learner's view before its action and its view when it
    is next to move or the game is over. The other options are `SkipBo-v0`'s.
    """
    for name in _NOT_HERE.keys() & options.keys():
        raise SkipBoError(f"make_vec_env takes no {name}, as {_NOT_HERE[name]}; leave it out")
    named = "win" if callable(reward) else reward
    return SkipBoVecEnv(
        [VersusBatch(n_envs, opponents, seed, observation=observation, reward=named, **options)],
        reward if callable(reward) else None,
        max_episode_steps=max_episode_steps,
        render_mode=render_mode,
        render_view=render_view,
    )


class SkipBoVecEnv(Rendering, VecEnv):
    """One or more batches side by side, which may differ in their rules. `options` are `Rows`'s.

    A row holds one seat's own trajectory: a step's reward includes all that happened until that
    seat's next move, so the loss of a game is credited to the loser's last action.
    """

    def __init__(
        self, batches: Sequence[VersusBatch], reward: Reward | None = None, **options: Any
    ) -> None:
        self.batches, self._reward, self._rows = batches, reward, Rows(batches, **options)
        self._display, self._attributes = self._rows.display, RowAttributes(self._rows, self)
        actions = gymnasium.spaces.Discrete(ACTIONS)
        super().__init__(len(self._rows), batches[0].observation_space, actions)
        self.metadata: dict[str, Any] = {
            "render_modes": list(RENDER_MODES),
            "render_fps": RENDER_FPS,
        }
        self.returns, self.lengths = np.zeros(self.num_envs), self._rows.lengths
        self._next_seed: int | None = None
        self._started = time.monotonic()
        self.set_options(None)

    @property
    def rules(self) -> Rules:
        """The first game's."""
        return self.batches[0].rules

    @property
    def opponents(self) -> Any:
        """The first game's. New ones play in every game, from its next deal on."""
        return self.batches[0].offered(0)

    @opponents.setter
    def opponents(self, opponents: Any) -> None:
        self._rows.set_opponents(opponents, self._rows.all)

    def seed(self, seed: int | None = None) -> Sequence[int | None]:
        """One seed serves all the games, from the next reset on."""
        self._next_seed = seed_or_random(seed)
        return [self._next_seed] * self.num_envs

    def set_options(self, options: list[dict[str, Any]] | dict[str, Any] | None = None) -> None:
        """For the next reset only: `{"position": ...}`, or a list with options for each game."""
        self._positions = copy.deepcopy(self._rows.positions(options))

    def reset(self) -> Any:
        seed, positions, self._next_seed = self._next_seed, self._positions, None
        self.set_options(None)
        self._rows.reset(seed, positions)
        self.returns[:] = 0
        return self._show(self._rows.all)

    def observe(self) -> Any:
        return self._rows.observe()

    def action_masks(self) -> Array:
        return self._rows.masks().view(np.bool_)

    def step_async(self, actions: Array) -> None:
        self._actions = actions

    def step_wait(self) -> tuple[Any, Array, Array, list[dict[str, Any]]]:
        rows = self._rows
        rewards, terminated, truncated = self._play(self._actions)
        self.returns += rewards
        dones = terminated | truncated
        infos: list[dict[str, Any]] = [{} for _ in range(self.num_envs)]
        if len(ended := dones.nonzero()[0]):
            won, met, seats = rows.won(), rows.met(), rows.seats()
            for row in ended.tolist():
                infos[row] = {
                    "terminal_observation": rows.observe_one(row),
                    "TimeLimit.truncated": bool(truncated[row]),
                    "is_success": bool(won[row]),
                    "seat": int(seats[row]),
                    "opponents": met[row],
                    "episode": self._episode(row),
                }
            rows.restart(ended)
            self.returns[ended] = 0
        return self._show(ended), rewards, dones, infos

    def _play(self, actions: Array) -> tuple[Array, Array, Array]:
        if self._reward is None:
            return self._rows.play(actions)
        before = self._views()
        rewards, terminated, truncated = self._rows.play(actions)
        rewards[:] = list(map(_checked, map(self._reward, before, self._views())))
        return rewards, terminated, truncated

    def _views(self) -> list[View]:
        return [
            batch.live_game(game).view(seat)
            for batch in self.batches
            for game, seat in enumerate(batch.seats.tolist())
        ]

    def _episode(self, row: int) -> dict[str, float]:
        """What SB3's Monitor would report."""
        seconds = time.monotonic() - self._started
        return {"r": float(self.returns[row]), "l": int(self.lengths[row]), "t": seconds}

    def _show(self, started: Array) -> Any:
        if len(started):
            masks, seats = self._rows.masks()[started], self._rows.seats()[started].tolist()
            for row, mask, seat in zip(started.tolist(), masks, seats, strict=True):
                self.reset_infos[row] = {"action_mask": mask, "seat": seat}
        if self._display.mode == "human":
            self.render()
        return self.observe()

    def get_images(self) -> Sequence[Array | None]:
        if self._display.mode != "rgb_array":
            raise SkipBoError("pictures need make_vec_env(..., render_mode='rgb_array')")
        return self._attributes.call("render", self._rows.all)

    def render(self, mode: str | None = None) -> Any:
        """The first games, as one picture or one text. `get_images` has them all."""
        if self._display.mode is None or mode not in (None, self._display.mode):
            return super().render(mode)
        frames = self._attributes.call("render", self._rows.all[:MOST_SHOWN])
        if self._display.mode == "rgb_array":
            return tile_images(frames)
        return "\n\n".join(frames) if self._display.mode == "ansi" else None

    def env_method(
        self, method_name: str, *args: Any, indices: VecEnvIndices = None, **kwargs: Any
    ) -> list[Any]:
        if method_name == "action_masks" and indices is None and not (args or kwargs):
            return rows_of(self.action_masks())
        return self._attributes.call(method_name, self._chosen(indices), *args, **kwargs)

    def has_attr(self, attr_name: str) -> bool:
        return all(self._attributes.call("has_wrapper_attr", self._rows.all, attr_name))

    def get_attr(self, attr_name: str, indices: VecEnvIndices = None) -> list[Any]:
        if attr_name == "render_mode":
            widen_space_of_new_wrapper()
        return self._attributes.get(attr_name, self._chosen(indices))

    def set_attr(self, attr_name: str, value: Any, indices: VecEnvIndices = None) -> None:
        self._attributes.set(attr_name, value, self._chosen(indices))

    def env_is_wrapped(self, wrapper_class: type[Any], indices: VecEnvIndices = None) -> list[bool]:
        """Only in a Monitor, whose work this class does."""
        return [wrapper_class is Monitor] * len(self._chosen(indices))

    def _chosen(self, indices: VecEnvIndices) -> Array:
        if indices is None:
            return self._rows.all
        listed: Any = [indices] if isinstance(indices, int | np.integer) else list(indices)
        rows: Array = self._rows.all[listed]
        return rows

    def close(self) -> None:
        """The batch holds nothing to release."""


def _checked(reward: Any) -> Any:
    if not isinstance(reward, int | float | np.number | np.bool_) or not np.isfinite(reward):
        raise SkipBoError(f"a reward must be a finite number, not {shorten(reward)}")
    return reward
