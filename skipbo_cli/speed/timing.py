"""Times two things in turns, so that a busy spell of the machine slows both."""

import time
from collections.abc import Callable
from statistics import median
from typing import NamedTuple

from skipbo_env import SkipBoError

ROUNDS = 5

Work = Callable[[], int]  # does a fixed amount, and returns how many steps or games that was


class Reading(NamedTuple):
    value: float
    peer: float | None = None
    note: str = ""


def timed(
    ours: Callable[[], Work], peer: Callable[[], Work] | None = None, ticks: float | None = None
) -> Callable[[float], Reading]:
    """Measures speeds. With `ticks`, such as 1000 for milliseconds, it gives the time for one."""

    def measure(seconds: float) -> Reading:
        works, note = [ours()], ""
        try:
            works += [peer()] if peer else []
        except SkipBoError as error:
            note = f"for the peer, {error}"
        value, *beside = (ticks / rate if ticks else rate for rate in rates(seconds, *works))
        return Reading(value, beside[0] if beside else None, note)

    return measure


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
