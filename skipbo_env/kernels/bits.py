"""Comparing and copying rows of bytes, for kernels."""

from skipbo_env._numba.bits import differing, lowest
from skipbo_env._numba.memory import copy_bytes

__all__ = ["copy_bytes", "differing", "lowest"]
