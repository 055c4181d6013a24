"""Times two things in turns, so that a busy spell of the machine slows both."""

import time
from collections.abc import Callable
from statistics import median
from typing import NamedTuple

ROUNDS = 5

Work = Callable[[], int]  # does a fixed amount, and returns how many steps or games that was


class Reading(NamedTuple):
    value: float
    peer: float | None = None
    note: str = ""


def rates(seconds: float, *works: Work, rounds: int = ROUNDS) -> list[float]:
    """Each work's median count a second. A first call, which may compile, is left out."""
    for work in works:
        work()
    share = seconds / rounds / len(works)
    by_round = [[_rate(work, share) for work in works] for _ in range(rounds)]
    return [median(timed) for timed in zip(*by_round, strict=True)]


def _rate(work: Work, seconds: float) -> float:
    start, done = time.perf_counter(), work()
    while time.perf_counter() - start < seconds:
        done += work()
    return done / (time.perf_counter() - start)
