"""Seeded simulations, in which the true rates are known."""

from itertools import combinations

import numpy as np
import pytest

from skipbo_agents.arena.stats.intervals import SPRT_BOUND, Scores, mean_of
from skipbo_agents.arena.stats.ratings import ELO, rate


def deal_scores(generator, kind, rate, shape):
    """The mean of a deal's games, which are related in the way that `kind` names."""
    luck = generator.random(shape)
    if kind == "alike":  # the same agent wins both
        return (luck < rate) * 1.0
    if kind == "mirrored":  # the cards decide, so most deals are split
        return ((luck < rate) * 1.0 + (1 - luck < rate)) / 2
    games = {"independent": 2, "six seats": 6}[kind]
    return generator.binomial(games, rate, shape) / games


KINDS = ["alike", "independent", "mirrored", "six seats"]


def coverage(kind, rate, deals, trials=1500):
    scores = deal_scores(np.random.default_rng(deals), kind, rate, (trials, deals))
    sums = np.stack([scores.sum(axis=1), (scores**2).sum(axis=1)], axis=1)
    kinds, counts = np.unique(sums, axis=0, return_counts=True)
    intervals = np.array([Scores(deals, *one).interval() for one in kinds])
    return counts[(intervals[:, 0] <= rate) & (rate <= intervals[:, 1])].sum() / trials


@pytest.mark.parametrize("kind", KINDS)
def test_intervals_cover_the_true_rate_at_any_size(kind):
    for deals in (1, 5, 30, 300):
        for true in (0.0, 0.01, 0.1, 0.5, 0.53, 0.8, 0.99, 1.0):
            assert coverage(kind, true, deals) > 0.935, (deals, true)  # 95%, less the noise


@pytest.mark.parametrize("kind", KINDS)
def test_intervals_are_no_wider_than_they_need_be(kind):
    assert 0.935 < coverage(kind, 0.7, 1000) < 0.97


def test_no_run_of_equal_deals_claims_certainty():
    assert Scores.of(np.zeros(10)).interval() == pytest.approx((0, 1 - 0.025**0.1))
    assert Scores.of(np.ones(10)).interval() == pytest.approx((0.025**0.1, 1))
    assert Scores.of(np.full(10, 0.5)).interval()[1] > 0.65


def test_the_interval_of_a_mean_of_tests_covers_the_true_mean():
    generator, tests = np.random.default_rng(0), [(0.95, 300), (0.5, 50), (0.2, 100)]
    covered = 0
    for _ in range(1000):
        parts = [Scores.of(deal_scores(generator, "independent", *test)) for test in tests]
        low, high = mean_of(parts)[1]
        covered += low <= 0.55 <= high
    assert 935 < covered < 985


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize(("low", "high"), [(0.5, 0.6), (0.15, 0.25), (0.9, 0.97)])
def test_the_sequential_test_errs_at_most_one_time_in_twenty(kind, low, high):
    generator, trials, deals = np.random.default_rng(1), 2000, 900
    for true, wrong_sign in ((low, 1), (high, -1)):
        scores = deal_scores(generator, kind, true, (trials, deals))
        running = Scores(np.arange(1, deals + 1), scores.cumsum(axis=1), (scores**2).cumsum(axis=1))
        ratios = running.log_likelihood_ratio(low, high)
        decided = abs(ratios) >= SPRT_BOUND
        first = ratios[np.arange(trials), decided.argmax(axis=1)]
        assert decided.any(axis=1).mean() > 0.99
        assert np.mean(first * wrong_sign >= SPRT_BOUND) < 0.06  # 5%, and the noise


def test_two_agents_ratings_differ_by_the_elo_of_their_score():
    elos, _ = rate(2, 1, [(0, 1)], np.repeat([[1.0], [0.5]], 5000, axis=0))
    assert elos == pytest.approx([400 * np.log10(3), 0], abs=0.1)


def simulated_ratings(true, deals, trials, copies=False):
    """By trial and agent: the rating, and its interval. The last agent is the anchor."""
    generator, pairs = np.random.default_rng(deals), list(combinations(range(len(true)), 2))
    first, second = np.transpose(pairs)
    rates = 1 / (1 + np.exp((true[second] - true[first]) / ELO))
    for _ in range(trials):
        scores = deal_scores(generator, "independent", rates, (deals, len(pairs)))
        if copies:  # all but the first are one agent, so the same games are played over and over
            scores = np.where(first == 0, scores[:, :1], 0.5)
        yield rate(len(true), len(true) - 1, pairs, scores)


@pytest.mark.parametrize("deals", [2, 10, 200])
@pytest.mark.parametrize(("agents", "trials"), [(2, 200), (4, 100), (16, 50), (50, 12)])
def test_rating_intervals_cover_the_true_ratings_in_a_field_of_any_size(agents, trials, deals):
    true = np.linspace(600, 0, agents)
    elos, ends = map(np.array, zip(*simulated_ratings(true, deals, trials), strict=True))
    covered = ((ends[..., 0] <= true) & (true <= ends[..., 1]))[:, :-1]
    assert covered.mean() > 0.91  # 95%, less the noise
    if agents * deals >= 160:
        errors = (elos - true)[:, :-1]
        assert abs(errors[:, 0].mean()) < 25
        assert (ends[..., 1] - elos)[:, :-1].mean() < 3 * np.sqrt(np.mean(errors**2))


@pytest.mark.parametrize("deals", [4, 30])
@pytest.mark.parametrize("best", [150, 550, 800])
def test_copies_of_one_opponent_are_not_taken_for_more_evidence(best, deals):
    true = np.array([best] + [0] * 14)
    ends = [ends[0] for _, ends in simulated_ratings(true, deals, 60, copies=True)]
    assert np.mean([low <= best <= high for low, high in ends]) > 0.9
