"""What networks in kernels are written with: 32 floats at a time, and rows of bytes."""

from skipbo_env._numba.floats import WIDTH, Floats, gate, load, repeat, store, total
from skipbo_env._numba.memory import copy_bytes, differing, lowest

__all__ = [
    "WIDTH",
    "Floats",
    "copy_bytes",
    "differing",
    "gate",
    "load",
    "lowest",
    "repeat",
    "store",
    "total",
]
