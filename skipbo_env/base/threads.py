"""Helper threads for kernels that run without the GIL.

Numba's own pool aborts after a fork, and a future's bookkeeping would cost a twentieth of a step.
"""

import os
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from queue import SimpleQueue
from threading import Thread
from typing import Any

MAX_THREADS = 256

Task = tuple[Callable[..., object], tuple[Any, ...]]


def _serve(tasks: SimpleQueue[Task]) -> None:
    while True:
        work, arguments = tasks.get()
        with suppress(Exception):  # the caller does the same work, and meets the same error
            work(*arguments)
        del work, arguments  # or a sleeping helper would keep a whole batch alive


@cache
def _helper(process: int, number: int) -> SimpleQueue[Task]:
    """Keyed by process, since threads don't survive a fork."""
    tasks: SimpleQueue[Task] = SimpleQueue()
    Thread(target=_serve, args=(tasks,), name=f"skipbo-{number}", daemon=True).start()
    return tasks


def offer(helpers: int, work: Callable[..., object], *arguments: Any) -> None:
    """Have each of some helpers join in `work`, which the caller then does too. Don't wait."""
    for number in range(helpers):
        _helper(os.getpid(), number).put((work, arguments))


def share_rows(threads: int, count: int, work: Callable[[slice], None]) -> None:
    """Do `work` on `count` rows, a share on each thread."""
    size = -(-count // threads)
    mine, *others = (slice(first, first + size) for first in range(0, count, size))
    outcomes: SimpleQueue[Exception | None] = SimpleQueue()

    def report(rows: slice) -> None:
        try:
            work(rows)
            outcomes.put(None)
        except Exception as error:
            outcomes.put(error)

    for number, rows in enumerate(others):
        _helper(os.getpid(), number).put((report, (rows,)))
    report(mine)
    for outcome in [outcomes.get() for _ in (mine, *others)]:
        if outcome is not None:
            raise outcome
