"""Vectors of thirty-two floats.

Nothing here is reordered or fused, so a network gives the same bits on every machine.
"""

from typing import Any

from numba import types

from skipbo_env._numba.operations import INT, operation
from skipbo_env._numba.vectors import Vector, basics, picked

Floats = Any
WIDTH = 32
_FLOATS = Vector(types.float32, WIDTH)
load, store, repeat = basics(_FLOATS)


@operation(types.float32, _FLOATS)
def total(builder: Any, sums: Any) -> Any:
    while half := sums.type.count // 2:
        low, high = range(half), range(half, 2 * half)
        sums = builder.fadd(picked(builder, low, sums), picked(builder, high, sums))
    return builder.extract_element(sums, INT(0))


@operation(_FLOATS, _FLOATS, _FLOATS)
def gate(builder: Any, floats: Any, keys: Any) -> Any:
    """The floats whose keys are positive, and 0 elsewhere. `gate(a, a)` is a rectifier."""
    zeros = floats.type(None)
    return builder.select(builder.fcmp_ordered(">", keys, zeros), floats, zeros)
