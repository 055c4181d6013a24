"""A rollout buffer for large observations."""

from typing import Any

import numpy as np
import torch
from gymnasium.spaces import Dict, Space
from sb3_contrib.common.maskable.buffers import MaskableRolloutBuffer

from skipbo_env import SkipBoError
from skipbo_env.kernels.state import Array


class LeanBuffer(MaskableRolloutBuffer):
    """SB3's buffer without its copies: it keeps its memory, laid out as the update reads it."""

    _by_game: Array | None = None

    def __init__(
        self, buffer_size: int, observation_space: Space[Any], *args: Any, **options: Any
    ) -> None:
        if isinstance(observation_space, Dict):
            raise SkipBoError(
                "PPO_DEFAULTS has a buffer for arrays, and this observation is a dict; "
                "use {**PPO_DEFAULTS, 'rollout_buffer_class': None}"
            )
        super().__init__(buffer_size, observation_space, *args, **options)

    def add(self, *args: Any, **options: Any) -> None:
        obs, kept = args[0], self.observation_space.dtype
        cut = obs.dtype.kind == "f" and not np.issubdtype(kept, np.floating)
        if cut and not np.array_equal(obs, obs.astype(kept)):
            raise SkipBoError(
                f"a wrapper returns fractions, and its space would cut them to {kept}; give it a "
                "float32 space, as gymnasium.wrappers.DtypeObservation(env, numpy.float32) does"
            )
        super().add(*args, **options)

    def reset(self) -> None:
        super().reset()
        if self._by_game is None:
            shape = (self.n_envs, self.buffer_size, *self.obs_shape)
            self._by_game = np.zeros(shape, self.observation_space.dtype)
        self.observations = self._by_game.swapaxes(0, 1)

    def to_torch(self, array: Array, copy: bool = False) -> torch.Tensor:
        """Each minibatch is already a copy."""
        return super().to_torch(array, copy)
