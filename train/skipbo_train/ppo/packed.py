"""`moves` observations without their blank rows, which are five in six."""

from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor
from torch.utils._pytree import tree_map_only

from skipbo_env.kernels.jit import kernel
from skipbo_env.kernels.state import Array
from skipbo_env.kernels.vectors import copy_bytes, differing

ROW = 64  # bytes
BLANK = np.zeros(ROW, np.int8)


class Packed(NamedTuple):
    """Row `r` of observation `g` is `rows[where[g, r]]`."""

    rows: Array
    where: Array

    @classmethod
    def of(cls, observations: Array) -> "Packed":
        """Whole observations as they lie, with no copy."""
        rows = np.ascontiguousarray(observations).reshape(-1, ROW)
        return cls(rows, _in_order(*observations.shape[:2]))

    def whole(self) -> Array:
        return self.rows.take(self.where, axis=0)


@lru_cache(maxsize=4)
def _in_order(games: int, rows: int) -> Array:
    return np.arange(games * rows, dtype=np.int32).reshape(games, rows)


class Rollout:
    """One rollout's observations. Sample `game * steps + step` is as SB3's update numbers it."""

    def __init__(self, games: int, steps: int, rows: int) -> None:
        room = games * rows * steps  # what is never written takes no memory
        self._rows, self._used = np.empty((room + 1, ROW), np.int8), 1
        self._rows[0] = BLANK
        self._where = np.zeros((steps, games, rows), np.int32)

    def add(self, observations: Array, step: int) -> None:
        """One C-ordered int8 observation for each game."""
        where = self._where[step].reshape(-1)
        if self._used + len(where) > len(self._rows):  # only if a caller adds a step twice
            self._rows = np.concatenate([self._rows, np.empty_like(self._rows)])
        new = observations.reshape(len(where) * ROW)
        self._used = _pack(new, BLANK, self._rows.reshape(-1), where, self._used)

    def take(self, samples: Array) -> Packed:
        games, steps = np.divmod(samples, len(self._where))
        return Packed(self._rows, self._where[steps, games])


@kernel
def _pack(new: Array, blank: Array, rows: Array, where: Array, used: int) -> int:
    for row in range(len(where)):
        where[row] = 0
        if differing(new, row * ROW, blank, 0):
            copy_bytes(rows, used * ROW, new, row * ROW, ROW)
            where[row], used = used, used + 1
    return used


class PackedTensor(Tensor):
    """A minibatch that `MovePolicy` reads packed. For any other use it unpacks itself, once."""

    packed: Packed | None  # until then
    _whole: Tensor

    @staticmethod
    def __new__(cls, packed: Packed) -> "PackedTensor":
        tensor = Tensor._make_wrapper_subclass(cls, (*packed.where.shape, ROW), dtype=torch.int8)
        tensor.packed = packed
        return tensor

    def whole(self) -> Tensor:
        if self.packed is not None:
            self._whole, self.packed = torch.from_numpy(self.packed.whole()), None
        return self._whole

    @classmethod
    def __torch_function__(
        cls, function: Any, types: Any, args: Any = (), kwargs: Any = None
    ) -> Any:
        args, kwargs = tree_map_only(cls, cls.whole, (args, kwargs or {}))
        return function(*args, **kwargs)

    __torch_dispatch__ = __torch_function__  # type: ignore[assignment]


def still_packed(observations: Any) -> Packed | None:
    return observations.packed if isinstance(observations, PackedTensor) else None
