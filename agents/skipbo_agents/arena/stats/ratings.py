"""Bradley-Terry ratings on the Elo scale, with intervals from their spread over deals."""

import math
from collections.abc import Sequence

import numpy as np

from skipbo_agents.arena.stats.intervals import TAIL, student
from skipbo_env.kernels.state import Array

ELO = 400 / math.log(10)  # points for one unit of log-odds
# Deals won, and deals lost, that are added for each agent but the anchor. They keep every rating
# finite. Added to each pairing instead, they would outweigh the games of a large field.
PRIOR = 0.5
EXTRA_DEALS = 2  # of unrelated games, in a rating's spread: a few deals alike don't prove none


def rate(
    agents: int, anchor: int, pairs: Sequence[tuple[int, int]], scores: Array, games: int = 2
) -> tuple[Array, Array]:
    """Each agent's rating, and its interval. `scores[deal, pair]` is the pair's first agent's
    mean over its `games` games of that deal."""
    signs = np.zeros((len(pairs), agents))
    for pair, (first, second) in enumerate(pairs):
        signs[pair, first], signs[pair, second] = 1, -1
    signs = np.delete(signs, anchor, axis=1)
    deals, means = len(scores), np.clip(scores.mean(axis=0), 0, 1)
    strengths = _fit(signs, means, deals)
    # The prior pulls a lopsided result in. Half as much leaves no bias, so intervals use that.
    centres = _fit(signs, means, 2 * deals)
    half = _half_widths(signs, centres, scores, games)
    reached = [centres - half, centres + half, strengths, *_after_sweeps(signs, means, deals)]
    ends = np.stack([np.min(reached, axis=0), np.max(reached, axis=0)], axis=1)
    return ELO * np.insert(strengths, anchor, 0), ELO * np.insert(ends, anchor, 0, axis=0)


def _expected(signs: Array, strengths: Array) -> Array:
    expected: Array = 1 / (1 + np.exp(-signs @ strengths))
    return expected


def _pulls(signs: Array, expected: Array) -> tuple[Array, Array]:
    """By agent and pair, how far the pair's score moves the strength; and by pair, the share of
    an agent's strength that rests on it. The shares add up to the agents but the anchor."""
    weights = expected * (1 - expected)
    curve = (signs.T * weights) @ signs
    pulls = np.linalg.solve(curve + 1e-14 * np.eye(len(curve)), signs.T)
    return pulls, weights * np.einsum("pa,ap->p", signs, pulls)


def _fit(signs: Array, means: Array, deals: int) -> Array:
    """The likeliest strengths, each pair with its share of the prior (Firth's correction)."""
    strengths = np.zeros(signs.shape[1])
    for _ in range(1000):
        expected = _expected(signs, strengths)
        pulls, shares = _pulls(signs, expected)
        slope = deals * (means - expected) + PRIOR * shares * (1 - 2 * expected)
        step = pulls @ slope / (deals + 4 * PRIOR)
        size = abs(step).max()
        strengths += step / max(size, 1)
        if size < 1e-7:
            break
    return strengths


def _half_widths(signs: Array, strengths: Array, scores: Array, games: int) -> Array:
    """All pairs play the same deals, so a deal's effects on a rating are added up first."""
    deals, expected = len(scores), _expected(signs, strengths)
    pulls, shares = _pulls(signs, expected)
    tosses = expected * (1 - expected) / games
    observed = deals * np.var(scores @ pulls.T, axis=0)
    unrelated, prior = pulls**2 @ tosses, pulls**2 @ (PRIOR / 4 * shares * (1 - 2 * expected) ** 2)
    tempered = (observed + prior + EXTRA_DEALS * unrelated) / (deals - 1 + EXTRA_DEALS)
    variance = np.maximum(tempered, observed / max(deals - 1, 1)) / deals
    half: Array = student(0, 1, max(deals, 3))[1] * np.sqrt(variance)
    return half


def _after_sweeps(signs: Array, means: Array, deals: int) -> list[Array]:
    """A group that won every game against the rest shows nothing of how its losses would come.

    They might come all in one deal, so its lead is only as sure as that many deals make it.
    Return the strengths at the least lead that fits, if there is such a group.
    """
    from scipy.sparse.csgraph import connected_components

    full = np.column_stack([signs, -signs.sum(axis=1)])
    first, second = full.argmax(axis=1), full.argmin(axis=1)
    scored = np.zeros((full.shape[1],) * 2, bool)
    scored[first, second], scored[second, first] = means > 0, means < 1
    groups = connected_components(scored, connection="strong")[1]
    swept = groups[first] != groups[second]
    if not swept.any():
        return []
    missed = 1 - TAIL ** (1 / deals)  # the share of such deals that could have gone unseen
    return [_fit(signs, np.where(swept, abs(means - min(missed, 0.9)), means), 1000 * deals)]
