"""Vectors of sixteen bytes. `store` writes them all, so write a shorter field before the next."""

from typing import Any

from numba import types

from skipbo_env._numba.operations import INT, operation
from skipbo_env._numba.vectors import Vector, basics, picked

Lanes = Any
WIDTH = 16
_LANES = Vector(types.int8, WIDTH)
load, store, repeat = basics(_LANES)


@operation(_LANES, *[types.int8] * 4)
def cycle(builder: Any, a: Any, b: Any, c: Any, d: Any) -> Any:
    """The lanes a b c d a b c d ..."""
    lanes = _LANES.llvm(None)
    for lane, value in enumerate((a, b, c, d)):
        lanes = builder.insert_element(lanes, value, INT(lane))
    return picked(builder, (lane % 4 for lane in range(WIDTH)), lanes)


@operation(_LANES, _LANES)
def spread(builder: Any, lanes: Any) -> Any:
    """The first four lanes, four times each: a a a a b b b b ..."""
    return picked(builder, (lane // 4 for lane in range(WIDTH)), lanes)
