"""The benchmark's scores for a group of training seeds, and the differences between two groups."""

import math
from collections.abc import Sequence
from statistics import fmean

import numpy as np

from skipbo_agents.arena.reports.evaluation import Estimate, Evaluation
from skipbo_agents.arena.stats.intervals import (
    EXTRA_DEALS,
    AdjustedScores,
    Scores,
    mean_of,
    over_seeds,
    student,
    welch,
)
from skipbo_agents.arena.suite import SUITE
from skipbo_env.kernels.state import Array

OVERALL = "overall"
# Each line of a table, and the tests that it is the mean of.
LINES = {test.name: [place] for place, test in enumerate(SUITE)} | {OVERALL: [*range(len(SUITE))]}

Runs = Sequence[Sequence[Evaluation]]  # by run and test


def _by_test(runs: Runs, adjusted: bool) -> list[Array]:
    """For each test, the scores by run and deal."""
    tests = zip(*runs, strict=True)
    return [np.array([played.deal_scores(adjusted)[:, 0] for played in test]) for test in tests]


def _by_run(by_test: Sequence[Array], places: Sequence[int]) -> Array:
    runs = zip(*(by_test[place] for place in places), strict=True)
    return np.array([fmean(map(fmean, tests)) for tests in runs])


def group_scores(runs: Runs, adjusted: bool) -> dict[str, Estimate]:
    """All runs meet the same deals, so their spread misses the deals' luck. Both errors count."""
    by_test, kind = _by_test(runs, adjusted), AdjustedScores if adjusted else Scores
    parts, scores = [kind.of(test.mean(axis=0)) for test in by_test], {}
    for line, places in LINES.items():
        mean, (low, high) = mean_of([parts[place] for place in places])
        if len(runs) > 1:
            half = student(0, *over_seeds(_by_run(by_test, places)))[1]
            low, high = mean - math.hypot(half, mean - low), mean + math.hypot(half, high - mean)
            low, high = max(low, min(mean, 0.0)), min(high, max(mean, 1.0))
        scores[line] = Estimate(mean, (low, high))
    return scores


def differences(one: Runs, other: Runs, adjusted: bool) -> dict[str, Estimate]:
    """The error is that of the deals, which both groups share, and that of each group's seeds."""
    groups = _by_test(one, adjusted), _by_test(other, adjusted)
    of_deals: list[tuple[float, float]] = []  # by test: the variance, and its freedom
    for ours, theirs in zip(*groups, strict=True):
        apart = ours.mean(axis=0) - theirs.mean(axis=0)
        deals = len(apart)
        of_deals.append(((deals * np.var(apart) + EXTRA_DEALS) / deals**2, deals - 1))
    scores = {}
    for line, places in LINES.items():
        seeds = [_by_run(by_test, places) for by_test in groups]
        mean = float(seeds[0].mean() - seeds[1].mean())
        errors = [(of_deals[place][0] / len(places) ** 2, of_deals[place][1]) for place in places]
        low, high = welch(mean, [*errors, *map(over_seeds, seeds)])
        scores[line] = Estimate(mean, (max(low, min(mean, -1.0)), min(high, max(mean, 1.0))))
    return scores
