"""Intervals and the sequential test. The unit is a deal, whose games are not independent."""

import math
from typing import Any, NamedTuple

import numpy as np

LEVEL = 0.95
ERROR_RATE = 0.05  # of the sequential test, either way
SPRT_BOUND = math.log((1 - ERROR_RATE) / ERROR_RATE)
# A spread is estimated as if there were also this many deals won and this many lost. Else deals
# that all came out alike would claim certainty.
EXTRA_DEALS = 2
_TAIL = (1 - LEVEL) / 2

Interval = tuple[float, float]


class Scores(NamedTuple):
    """The deals' scores, each from 0 to 1. The fields may be arrays, for running sums."""

    deals: Any
    total: Any
    squares: Any

    @classmethod
    def of(cls, scores: Any) -> "Scores":
        return cls(len(scores), float(np.sum(scores)), float(np.sum(np.square(scores))))

    @property
    def mean(self) -> Any:
        return self.total / self.deals

    @property
    def tempered_mean(self) -> Any:
        return (self.total + EXTRA_DEALS) / (self.deals + 2 * EXTRA_DEALS)

    @property
    def variance_of_mean(self) -> Any:
        squares = (self.squares + EXTRA_DEALS) / (self.deals + 2 * EXTRA_DEALS)
        return (squares - self.tempered_mean**2) / self.deals

    @property
    def tosses(self) -> Any:
        """How many tosses of a coin would tell as much."""
        return self.tempered_mean * (1 - self.tempered_mean) / self.variance_of_mean

    def interval(self) -> Interval:
        return clopper_pearson(self.mean, self.tosses)

    def log_likelihood_ratio(self, low: float, high: float) -> Any:
        """Wald's, of the rate `high` against the rate `low`, for that many tosses."""
        won, lost = math.log(high / low), math.log((1 - high) / (1 - low))
        return self.tosses * (self.mean * won + (1 - self.mean) * lost)


def clopper_pearson(rate: float, tosses: float) -> Interval:
    from scipy.special import betaincinv

    won, lost = rate * tosses, (1 - rate) * tosses
    return (
        float(betaincinv(won, lost + 1, _TAIL)) if won > 0 else 0.0,
        float(betaincinv(won + 1, lost, 1 - _TAIL)) if lost > 0 else 1.0,
    )


def student(mean: float, variance_of_mean: float, freedom: float) -> Interval | None:
    """None where there are too few values to show a spread."""
    from scipy.special import stdtrit

    if freedom < 1:
        return None
    half = float(stdtrit(freedom, 1 - _TAIL)) * math.sqrt(max(variance_of_mean, 0))
    return mean - half, mean + half
