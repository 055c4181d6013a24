"""The judge of luck: each side's chance of winning, by the first champion's network.

Stored results name this judge, so its values never change.
"""

from functools import cache

import numpy as np

from skipbo_agents.champion import Champion
from skipbo_agents.champion.choice import choose, new_memory
from skipbo_agents.champion.match_chance import OUTLOOK, match_odds
from skipbo_agents.champion.network import WINDOW, race, sigmoid, stock_left_over
from skipbo_env.kernels.jit import allocating_kernel
from skipbo_env.kernels.state import STATE, Array, States
from skipbo_env.kernels.views import redact

# The search tries one discard for each position. All of them would take nearly twice the time,
# and save few games more.
_NODES, _WINDOW = 200, 0.8
_SURE = 12.0  # log-odds
_SLOPE = 1.7  # of the log-odds of coming first, for a lead of one standard deviation


@allocating_kernel
def _write_movers_odds(states: States, weights: Array, nodes: int, out: Array) -> None:
    memory, views = new_memory(nodes, weights), np.empty(1, STATE)
    for row in range(len(states)):
        redact(views[0], states[row], states[row].mover)
        out[row] = memory.lines[0].score[choose(views[0], memory, weights, 0)]


@allocating_kernel
def _write_match_chances(states: States, round_odds: Array, out: Array) -> None:
    """`round_odds` and `out` are by position and side."""
    outlooks, views = np.empty(1, OUTLOOK), np.empty(1, STATE)
    for row in range(len(states)):
        outlook, view = outlooks[0], views[0]
        for side in range(states[row].sides):
            redact(view, states[row], side)
            for step in range(view.sides):
                other = (side + step) % view.sides
                outlook.wins[step] = round_odds[row, other]
                outlook.left[step] = stock_left_over(outlook.wins[step], race(view, other)[1])
            out[row, side] = sigmoid(match_odds(view, outlook, round_odds[row, side]))


@cache
def _weights() -> Array:
    weights = Champion().network(players=2)  # it has one for all tables
    weights[WINDOW] = _WINDOW
    return weights


def side_chances(states: States) -> Array:
    """By position and side, of winning the round or the match. The positions share their rules."""
    odds, sides = np.empty(len(states)), int(states["sides"][0])
    _write_movers_odds(states, _weights(), _NODES, odds)
    own = 1 / (1 + np.exp(-np.clip(odds, -_SURE, _SURE)))[:, None]
    stocks = states["stock_left"][:, : states["players"][0]].astype(float)
    stocks = stocks.reshape(len(states), -1, sides).sum(axis=1)
    # The variance of a lead at the round's end is about the cards that two sides have to play.
    variance = 2 * stocks.mean(axis=1, keepdims=True) + 2
    moving = states["mover"][:, None] % sides == np.arange(sides)
    others = np.exp(-_SLOPE * (stocks - stocks.min(axis=1, keepdims=True)) / np.sqrt(variance))
    others[moving] = 0
    chances: Array = np.where(moving, own, (1 - own) * _shares(others))
    if states["is_match"][0]:
        odds = np.log(chances) - np.log1p(-chances)
        _write_match_chances(states, odds, chances)
        return _shares(chances)
    return chances


def _shares(weights: Array) -> Array:
    shares: Array = weights / weights.sum(axis=1, keepdims=True)
    return shares
