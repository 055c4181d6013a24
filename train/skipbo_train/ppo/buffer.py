"""A rollout buffer for large observations."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np
import torch
from gymnasium.spaces import Dict, Space
from sb3_contrib.common.maskable.buffers import MaskableRolloutBuffer

from skipbo_env import SkipBoError
from skipbo_env.kernels.state import Array
from skipbo_train.ppo.packed import ROW, PackedTensor, Rollout


class LeanBuffer(MaskableRolloutBuffer):
    """SB3's buffer without its copies: its memory is laid out as the update reads it.

    It keeps `moves` packed, and gives SB3 observations of no width to handle in their place. If
    anyone else asks for `observations`, they are unpacked for the rest of that rollout.
    """

    _by_game: Array | None = None
    _packed: Rollout | None = None
    _packing = False

    def __init__(
        self, buffer_size: int, observation_space: Space[Any], *args: Any, **options: Any
    ) -> None:
        if isinstance(observation_space, Dict):
            raise SkipBoError(
                "PPO_DEFAULTS has a buffer for arrays, and this observation is a dict; "
                "use {**PPO_DEFAULTS, 'rollout_buffer_class': None}"
            )
        super().__init__(buffer_size, observation_space, *args, **options)

    @property
    def observations(self) -> Array:
        if self._packing and self._packed is not None:
            flat = self._packed.take(np.arange(self.n_envs * self.buffer_size)).whole()
            by_step = flat.reshape(self.n_envs, self.buffer_size, *self.obs_shape).swapaxes(0, 1)
            self.observations = flat if self.generator_ready else by_step
        found: Array = self.__dict__["observations"]
        return found

    @observations.setter
    def observations(self, array: Array) -> None:
        self.__dict__["observations"], self._packing = array, False  # SB3 looks in __dict__

    def _make_room(self, first: Array) -> None:
        """For a rollout, in the observations' own type: a wrapper's need not be its space's."""
        shape, masks = self.obs_shape, (self.n_envs, self.buffer_size, self.mask_dims)
        self.action_masks = np.ones(masks, bool).swapaxes(0, 1)
        if first.dtype == np.int8 and shape[1:] == (ROW,):
            self._packed = Rollout(self.n_envs, self.buffer_size, shape[0])
            self.observations, self._packing = np.empty((self.buffer_size, self.n_envs, 0)), True
            return
        if self._by_game is None or self._by_game.dtype != first.dtype:
            self._by_game = np.zeros((self.n_envs, self.buffer_size, *shape), first.dtype)
        self.observations = self._by_game.swapaxes(0, 1)

    def add(self, obs: Array, *args: Any, **options: Any) -> None:  # type: ignore[override]
        kept = np.ascontiguousarray(obs)
        if self.pos == 0:
            self._make_room(kept)
        if not (self._packing and self._packed):
            super().add(kept, *args, **options)
            return
        self._packed.add(kept, self.pos)
        with self._for_sb3():
            super().add(np.empty(0), *args, **options)

    def _get_samples(self, batch_inds: Array, env: Any = None) -> Any:
        if not (self._packing and self._packed):
            return super()._get_samples(batch_inds, env)
        with self._for_sb3():
            samples = super()._get_samples(batch_inds, env)
        packed = self._packed.take(batch_inds)
        seen = PackedTensor(packed) if self.device.type == "cpu" else self.to_torch(packed.whole())
        return samples._replace(observations=seen)

    @contextmanager
    def _for_sb3(self) -> Iterator[None]:
        """Here `observations` gives the stand-in, and unpacks nothing."""
        self._packing = False
        try:
            yield
        finally:
            self._packing = True

    def to_torch(self, array: Array, copy: bool = False) -> torch.Tensor:
        """Each minibatch is already a copy."""
        return super().to_torch(array, copy)
