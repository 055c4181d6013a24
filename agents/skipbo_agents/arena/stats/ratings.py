"""Bradley-Terry ratings on the Elo scale, with intervals from a Bayesian bootstrap over deals."""

import math
from collections.abc import Sequence

import numpy as np

from skipbo_agents.arena.stats.intervals import TAIL
from skipbo_env.kernels.state import Array

ELO = 400 / math.log(10)  # points for one unit of log-odds
PRIOR = 0.5  # deals won, and deals lost, added to each pairing. They keep every rating finite
DRAWS = 2000
_AT_ONCE = 100  # draws
_LEAST = 1e-9  # of a score, which a draw of the prior could otherwise underflow


def rate(
    agents: int, anchor: int, pairs: Sequence[tuple[int, int]], scores: Array
) -> tuple[Array, Array]:
    """Each agent's rating, and its interval. `scores[deal, pair]` is the pair's first agent's.

    All pairs play the same deals, so a deal keeps one weight in all of them.
    """
    signs = np.zeros((len(pairs), agents))
    for pair, (first, second) in enumerate(pairs):
        signs[pair, first], signs[pair, second] = 1, -1
    signs = np.delete(signs, anchor, axis=1)
    kinds, counts = np.unique(scores, axis=0, return_counts=True)
    generator = np.random.default_rng(0)
    fitted = [_fit(signs, (counts @ kinds + PRIOR)[None] / (len(scores) + 2 * PRIOR))]
    for _ in range(DRAWS // _AT_ONCE):
        weights = generator.gamma(counts, size=(_AT_ONCE, len(counts)))
        won, lost = generator.gamma(PRIOR, size=(2, _AT_ONCE, len(pairs)))
        means = (weights @ kinds + won) / (weights.sum(axis=1, keepdims=True) + won + lost)
        fitted.append(_fit(signs, np.clip(means, _LEAST, 1 - _LEAST)))
    ratings = ELO * np.insert(np.concatenate(fitted), anchor, 0, axis=1)
    return ratings[0], np.quantile(ratings[1:], [TAIL, 1 - TAIL], axis=0).T


def _fit(signs: Array, means: Array) -> Array:
    """The likeliest strengths for each row of mean scores, by Newton's method in short steps."""
    strengths = np.zeros((len(means), signs.shape[1]))
    moving = np.arange(len(means))
    for _ in range(500):
        expected = 1 / (1 + np.exp(-strengths[moving] @ signs.T))
        slope = (means[moving] - expected) @ signs
        curve = (signs.T * (expected * (1 - expected))[:, None]) @ signs
        step = np.linalg.solve(curve + 1e-12 * np.eye(signs.shape[1]), slope[..., None])[..., 0]
        size = abs(step).max(axis=1)
        strengths[moving] += step / np.maximum(size, 1)[:, None]
        if not len(moving := moving[size > 1e-6]):
            break
    return strengths
