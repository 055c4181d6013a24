"""What kernels are written with. docs/architecture.md says which decorator is for what."""

from skipbo_env._numba.cache import cache_folder, save_failures
from skipbo_env._numba.decorators import allocating_kernel, inline_kernel, kernel, spliced_kernel
from skipbo_env._numba.events import on_compiling
from skipbo_env._numba.memory import copy_record

__all__ = [
    "allocating_kernel",
    "cache_folder",
    "copy_record",
    "inline_kernel",
    "kernel",
    "on_compiling",
    "save_failures",
    "spliced_kernel",
]
