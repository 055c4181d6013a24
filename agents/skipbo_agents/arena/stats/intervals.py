"""Intervals and the sequential test. The unit is a deal, whose games are not independent."""

import math
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

LEVEL = 0.95
ERROR_RATE = 0.05  # of the sequential test, either way
SPRT_BOUND = math.log((1 - ERROR_RATE) / ERROR_RATE)
# A spread is estimated as if there were also this many deals won and this many lost. Else deals
# that all came out alike would claim certainty.
EXTRA_DEALS = 2
_EXTRA_DEVIATION = 0.5**2  # of adjusted scores: one more game of a deal of two went the other way
TAIL = (1 - LEVEL) / 2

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

    def reach(self) -> Any:
        """How far the interval goes from the mean, on its longer side."""
        low, high = _clopper_pearson(self.mean, self.tosses)
        return np.maximum(self.mean - low, high - self.mean)

    def log_likelihood_ratio(self, low: float, high: float) -> Any:
        """Wald's, of the rate `high` against the rate `low`, for that many tosses."""
        won, lost = math.log(high / low), math.log((1 - high) / (1 - low))
        return self.tosses * (self.mean * won + (1 - self.mean) * lost)


class AdjustedScores(Scores):
    """The deals' scores less their luck. They are no longer tosses, nor held between 0 and 1."""

    def _variance_of_mean(self, doubt: float) -> Any:
        """`doubt` joins the squared deviations: a few deals alike don't prove a small spread."""
        spread = np.maximum(self.squares - self.total * self.mean, 0) + doubt
        return spread / np.maximum(self.deals - 1, 1) / self.deals

    @property
    def variance_of_mean(self) -> Any:
        return self._variance_of_mean(_EXTRA_DEVIATION)

    def interval(self) -> Interval:
        return around(self.mean, float(self.reach()))

    def reach(self) -> Any:
        from scipy.special import stdtrit

        return stdtrit(np.maximum(self.deals - 1, 1), 1 - TAIL) * np.sqrt(self.variance_of_mean)

    def log_likelihood_ratio(self, low: float, high: float) -> Any:
        """For a normal mean. It is tried after every deal, so it has more doubt, as tosses do."""
        variance = self._variance_of_mean(2 * EXTRA_DEALS * _EXTRA_DEVIATION)
        return (high - low) * (self.mean - (low + high) / 2) / variance


def around(mean: float, reach: float) -> Interval:
    """No true score lies outside 0 to 1, though an adjusted one may."""
    return max(mean - reach, min(mean, 0.0)), min(mean + reach, max(mean, 1.0))


def clopper_pearson(rate: float, tosses: float) -> Interval:
    low, high = _clopper_pearson(rate, tosses)
    return float(low), float(high)


def _clopper_pearson(rate: Any, tosses: Any) -> tuple[Any, Any]:
    from scipy.special import betaincinv

    won, lost = rate * tosses, (1 - rate) * tosses
    return (
        np.where(won > 0, betaincinv(won, lost + 1, TAIL), 0.0),
        np.where(lost > 0, betaincinv(won + 1, lost, 1 - TAIL), 1.0),
    )


def student(mean: float, variance_of_mean: float, freedom: float) -> Interval:
    from scipy.special import stdtrit

    half = float(stdtrit(freedom, 1 - TAIL)) * math.sqrt(max(variance_of_mean, 0))
    return mean - half, mean + half


def mean_of(parts: Sequence[Scores]) -> tuple[float, Interval]:
    """The plain mean of scores from separate deals, with its interval."""
    mean = sum(part.mean for part in parts) / len(parts)
    if isinstance(parts[0], AdjustedScores):
        errors = [(part.variance_of_mean / len(parts) ** 2, part.deals - 1) for part in parts]
        return mean, around(mean, welch(0, errors)[1])
    tempered = sum(part.tempered_mean for part in parts) / len(parts)
    variance = sum(part.variance_of_mean for part in parts) / len(parts) ** 2
    return mean, clopper_pearson(mean, tempered * (1 - tempered) / variance)


def over_seeds(values: Any) -> tuple[float, float]:
    """The variance of the mean over training seeds, and its degrees of freedom."""
    count = len(values)
    return (float(np.var(values, ddof=1)) / count if count > 1 else 0.0), count - 1


def welch(mean: float, parts: Sequence[tuple[float, float]]) -> Interval:
    """The interval of a sum of independent errors, each a variance and its degrees of freedom."""
    variance = sum(part for part, _ in parts)
    unsure = sum(part**2 / max(freedom, 1) for part, freedom in parts)
    return student(mean, variance, max(variance**2 / unsure, 1))
