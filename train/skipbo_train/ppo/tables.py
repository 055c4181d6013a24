"""A recipe's tables as one VecEnv."""

from collections.abc import Sequence
from itertools import chain
from typing import Any

import numpy as np
from stable_baselines3.common.vec_env import VecEnv

from skipbo_agents.seeds import derived_seed
from skipbo_agents.weights import Tensors
from skipbo_env.kernels.state import Array
from skipbo_train.ppo.vec_env import SkipBoVecEnv


class Tables(VecEnv):
    """Environments with different rules, side by side. It has only what MaskablePPO uses."""

    def __init__(self, tables: Sequence[SkipBoVecEnv]) -> None:
        self.tables, ends = tables, np.cumsum([table.num_envs for table in tables])
        self._cuts = ends[:-1]
        super().__init__(int(ends[-1]), tables[0].observation_space, tables[0].action_space)

    def seed(self, seed: Any = None) -> Sequence[int | None]:
        seeds = [seed, *(derived_seed(seed, number) for number in range(1, len(self.tables)))]
        return [*chain(*map(SkipBoVecEnv.seed, self.tables, seeds))]

    def reset(self) -> Any:
        return _join([table.reset() for table in self.tables])

    def observe(self) -> Any:
        return _join([table.batch.observe() for table in self.tables])

    def step_async(self, actions: Array) -> None:
        self._actions = np.split(actions, self._cuts)

    def step_wait(self) -> Any:
        *arrays, infos = zip(*map(SkipBoVecEnv.step, self.tables, self._actions), strict=True)
        return *map(_join, arrays), [*chain(*infos)]

    def episodes(self) -> Tensors:
        """How far each row's episode has come, for a checkpoint."""
        returns, lengths = zip(*((t.returns, t.batch.lengths) for t in self.tables), strict=True)
        return {"returns": _join(returns), "lengths": _join(lengths)}

    def restore_episodes(self, saved: Tensors) -> None:
        parts = (np.split(saved[key], self._cuts) for key in ("returns", "lengths"))
        for table, returns, lengths in zip(self.tables, *parts, strict=True):
            table.returns[:], table.batch.lengths[:] = returns, lengths

    def env_method(self, method_name: str, *_: Any, **__: Any) -> Any:
        """All the masks as one item, since SB3 would stack a list of them row by row."""
        return [_join([getattr(table, method_name)() for table in self.tables])]

    def get_attr(self, attr_name: str, indices: Any = None) -> list[Any]:
        return [*chain(*(table.get_attr(attr_name) for table in self.tables))]

    def _unused(self, *_: Any, **__: Any) -> Any:
        raise NotImplementedError

    set_attr = env_is_wrapped = close = _unused


def _join(parts: Sequence[Any]) -> Any:
    if len(parts) == 1:
        return parts[0]
    if isinstance(parts[0], dict):
        return {key: _join([part[key] for part in parts]) for key in parts[0]}
    return np.concatenate(parts)
