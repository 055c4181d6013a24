"""Undoes, for our own work, a setting with which Dask's nanny starts each worker.

MALLOC_TRIM_THRESHOLD_ makes glibc return freed memory to the system at once. The champion's search
and torch free and take large blocks all the time, and would spend a third of it on fresh pages.
"""

import ctypes
import os
import platform
import threading
from collections.abc import Iterator
from contextlib import contextmanager

_TRIM, _MAP = "MALLOC_TRIM_THRESHOLD_", "MALLOC_MMAP_THRESHOLD_"
_PARAMETERS = {_TRIM: -1, _MAP: -3}  # of mallopt
_RELAXED = {_TRIM: 64 << 20, _MAP: 32 << 20}  # as far as glibc would go by itself
_AT_FIRST = 128 << 10

_lock, _tasks = threading.Lock(), 0


def relaxed_environment() -> dict[str, str]:
    """What a process that we start here needs. Empty unless the setting is in force."""
    if _TRIM not in os.environ or platform.libc_ver()[0] != "glibc":
        return {}
    return {name: str(size) for name, size in _RELAXED.items()}


@contextmanager
def relaxed() -> Iterator[None]:
    """For this process. It is as the nanny wants it whenever none of our tasks is running."""
    _count(1)
    try:
        yield
    finally:
        _count(-1)


def _count(change: int) -> None:
    global _tasks
    with _lock:
        _tasks += change
        for name, size in relaxed_environment().items():
            found = os.environ.get(name, "")
            before = int(found) if found.isdecimal() else _AT_FIRST
            ctypes.CDLL(None).mallopt(_PARAMETERS[name], int(size) if _tasks else before)
