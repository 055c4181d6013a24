"""Arithmetic on 32 floats at a time, for networks in kernels. The bits are the same everywhere."""

from skipbo_env._numba.floats import (
    WIDTH,
    Floats,
    gate,
    load,
    minus,
    plus,
    repeat,
    store,
    times,
    total,
)

__all__ = ["WIDTH", "Floats", "gate", "load", "minus", "plus", "repeat", "store", "times", "total"]
