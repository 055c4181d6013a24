"""A native SB3 VecEnv on the batch."""

import time
from collections.abc import Callable, Sequence
from typing import Any

import gymnasium
import numpy as np
from stable_baselines3.common.monitor import Monitor
from stable_baselines3.common.vec_env import VecEnv
from stable_baselines3.common.vec_env.base_vec_env import VecEnvIndices

from skipbo_agents.envs import VersusBatch
from skipbo_env import Observation, SkipBoError, View
from skipbo_env.checks import seed_or_random
from skipbo_env.errors import shorten
from skipbo_env.kernels.actions import ACTIONS
from skipbo_env.kernels.state import Array

Reward = Callable[[View, View], float]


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
    named = "win" if callable(reward) else reward
    batch = VersusBatch(n_envs, opponents, seed, observation=observation, reward=named, **options)
    return SkipBoVecEnv([batch], reward if callable(reward) else None)


class SkipBoVecEnv(VecEnv):
    """One or more batches side by side, which may differ in their rules.

    A row holds one seat's own trajectory: a step's reward includes all that happened until that
    seat's next move, so the loss of a game is credited to the loser's last action.
    """

    def __init__(self, batches: Sequence[VersusBatch], reward: Reward | None = None) -> None:
        self.batches, self._reward, self.render_mode = batches, reward, None
        self._firsts = np.cumsum([0, *map(len, batches)]).tolist()
        actions = gymnasium.spaces.Discrete(ACTIONS)
        super().__init__(self._firsts[-1], batches[0].observation_space, actions)
        self.returns, self.lengths = np.zeros(self.num_envs), np.zeros(self.num_envs, np.int64)
        self._next_seed: int | None = None
        self._started = time.monotonic()

    def seed(self, seed: int | None = None) -> Sequence[int | None]:
        """One seed serves all the games, from the next reset on."""
        self._next_seed = seed_or_random(seed)
        return [self._next_seed] * self.num_envs

    def reset(self) -> Any:
        seed, self._next_seed = self._next_seed, None
        for number, batch in enumerate(self.batches):
            own = seed if number == 0 or seed is None else derived_seed(seed, number)
            batch.start(own)
        self.returns[:] = self.lengths[:] = 0
        return self.observe()

    def observe(self) -> Any:
        return _join([batch.observe() for batch in self.batches])

    def action_masks(self) -> Array:
        masks: Array = _join([batch.masks() for batch in self.batches])
        return masks.view(np.bool_)

    def step_async(self, actions: Array) -> None:
        self._actions = actions

    def step_wait(self) -> tuple[Any, Array, Array, list[dict[str, Any]]]:
        rewards, dones = np.empty(self.num_envs, np.float32), np.empty(self.num_envs, bool)
        infos: list[dict[str, Any]] = [{} for _ in range(self.num_envs)]
        for batch, first in zip(self.batches, self._firsts, strict=False):
            rows = slice(first, first + len(batch))
            actions = self._actions[rows] if len(self.batches) > 1 else self._actions
            rewards[rows], terminated, truncated = self._play(batch, actions)
            dones[rows] = terminated | truncated
            self.returns[rows] += rewards[rows]
            self.lengths[rows] += 1
            ended, met = dones[rows].nonzero()[0], batch.opponents
            for game, won in zip(ended.tolist(), batch.won(ended).tolist(), strict=True):
                infos[first + game] = {
                    "terminal_observation": batch.observe_one(game),
                    "TimeLimit.truncated": bool(truncated[game]),
                    "is_success": won,
                    "opponents": met[game],
                    "episode": self._close_episode(first + game),
                }
            batch.restart(ended)
        return self.observe(), rewards, dones, infos

    def _play(self, batch: VersusBatch, actions: Array) -> tuple[Any, Array, Array]:
        if self._reward is None:
            return batch.play(actions)
        before = _views(batch)
        _, terminated, truncated = batch.play(actions)
        rewards = list(map(self._reward, before, _views(batch)))
        for reward in rewards:
            if not isinstance(reward, int | float | np.number | np.bool_) or not np.isfinite(
                reward
            ):
                raise SkipBoError(f"a reward must be a finite number, not {shorten(reward)}")
        return rewards, terminated, truncated

    def _close_episode(self, row: int) -> dict[str, float]:
        """What SB3's Monitor would report."""
        seconds = time.monotonic() - self._started
        episode = {"r": float(self.returns[row]), "l": int(self.lengths[row]), "t": seconds}
        self.returns[row] = self.lengths[row] = 0
        return episode

    def env_method(
        self, method_name: str, *args: Any, indices: VecEnvIndices = None, **kwargs: Any
    ) -> list[Any]:
        if method_name != "action_masks":
            raise AttributeError(f"the games share one batch, which has no method {method_name!r}")
        masks = self.action_masks()
        return list(masks if indices is None else masks[list(self._get_indices(indices))])

    def get_attr(self, attr_name: str, indices: VecEnvIndices = None) -> list[Any]:
        value = getattr(self, attr_name)
        return [value for _ in self._get_indices(indices)]

    def set_attr(self, attr_name: str, value: Any, indices: VecEnvIndices = None) -> None:
        if indices is not None:
            raise SkipBoError("the games share their attributes; leave out indices")
        setattr(self, attr_name, value)

    def env_is_wrapped(self, wrapper_class: type[Any], indices: VecEnvIndices = None) -> list[bool]:
        return [wrapper_class is Monitor for _ in self._get_indices(indices)]

    def close(self) -> None:
        """The batch holds nothing to release."""


def derived_seed(*keys: int) -> int:
    """A seed of 32 bits, which every generator accepts, unrelated to that of other keys."""
    return int(np.random.SeedSequence(keys[0], spawn_key=keys[1:]).generate_state(1)[0])


def _views(batch: VersusBatch) -> list[View]:
    return [batch.game(game).view(seat) for game, seat in enumerate(batch.seats.tolist())]


def _join(parts: list[Any]) -> Any:
    if len(parts) == 1:
        return parts[0]
    if isinstance(parts[0], dict):
        return {key: _join([part[key] for part in parts]) for key in parts[0]}
    return np.concatenate(parts)
