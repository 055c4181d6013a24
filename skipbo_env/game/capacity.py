"""Refuses more games than the memory holds, before any of it is taken."""

import os
import sys
from contextlib import suppress
from pathlib import Path

import numpy as np

from skipbo_env.base.checks import whole_number
from skipbo_env.base.errors import SkipBoError
from skipbo_env.kernels.state import STATE

MAX_GAMES = 10_000_000
_SURELY_FITS = 2**27
_CONTAINER_LIMITS = ("/sys/fs/cgroup/memory.max", "/sys/fs/cgroup/memory/memory.limit_in_bytes")


def count_of_games(count: object, extra_bytes: int = 0) -> int:
    """The number of games, if there is room for each one's state and `extra_bytes`."""
    games = whole_number("the number of games", count, 1, MAX_GAMES)
    check_room(games, STATE.itemsize + extra_bytes)
    return games


def check_room(games: int, bytes_each: int) -> None:
    if games > MAX_GAMES:
        raise SkipBoError(f"{games:,} games are too many; use at most {MAX_GAMES:,} at a time")
    needed = games * bytes_each
    if needed <= _SURELY_FITS:
        return
    need = f"{games:,} games need about {needed / 1e9:,.1f} GB of memory"
    memory = _memory_limit()
    if memory is not None and needed > memory:
        raise SkipBoError(
            f"{need}, and there are {memory / 1e9:,.1f} GB; "
            f"use fewer than {memory // bytes_each:,} games at a time"
        )
    try:
        np.empty(needed, np.uint8)  # costs nothing until written, and meets a process's own limit
    except MemoryError:
        raise SkipBoError(f"{need}, which this process can't get; use fewer at a time") from None


def _memory_limit() -> int | None:
    """The machine's memory or its container's, where the system tells."""
    limits = []
    if sys.platform != "win32":
        with suppress(ValueError, OSError):
            limits.append(os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE"))
    for path in _CONTAINER_LIMITS:
        with suppress(ValueError, OSError):
            limits.append(int(Path(path).read_text(encoding="ascii")))
    return min((limit for limit in limits if limit > 0), default=None)
