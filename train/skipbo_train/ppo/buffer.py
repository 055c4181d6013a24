"""A rollout buffer for large observations."""

import numpy as np
import torch
from sb3_contrib.common.maskable.buffers import MaskableRolloutBuffer

from skipbo_env.kernels.state import Array


class LeanBuffer(MaskableRolloutBuffer):
    """SB3's buffer without its copies: it keeps its memory, laid out as the update reads it."""

    _by_game: Array | None = None

    def reset(self) -> None:
        super().reset()
        if self._by_game is None:
            shape = (self.n_envs, self.buffer_size, *self.obs_shape)
            self._by_game = np.zeros(shape, self.observation_space.dtype)
        self.observations = self._by_game.swapaxes(0, 1)

    def to_torch(self, array: Array, copy: bool = False) -> torch.Tensor:
        """Each minibatch is already a copy."""
        return super().to_torch(array, copy)
