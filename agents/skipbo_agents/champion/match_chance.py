"""The chance of winning a match, from the totals and from how the round is expected to end.

The network says who may win this round, and with what stock the others lose it. Each ending gives
new totals, and a formula values those as if all sides played the later rounds equally well. It has
no table by target, so it holds for any. Its constants are fitted to the rounds of the
first champion's self-play. Sides count from the viewer's on.
"""

import math
from typing import Any

import numpy as np

from skipbo_agents.champion.arithmetic import exp, log, logistic, softplus
from skipbo_env.kernels.jit import inline_kernel, kernel
from skipbo_env.kernels.match import round_points
from skipbo_env.kernels.round import side_bits
from skipbo_env.kernels.state import MATTEL, PENALTY_POINTS, State, seat_after, side_stock
from skipbo_env.observations.features.second import is_crowded
from skipbo_env.rules import MAX_PLAYERS

Outlook = Any  # one OUTLOOK record
_BY_SIDE = (MAX_PLAYERS,)
OUTLOOK = np.dtype(
    [
        ("wins", "f8", _BY_SIDE),  # the chance of winning this round
        ("stock", "f8", _BY_SIDE),  # now, which is the most that it can lose with
        ("left", "f8", _BY_SIDE),  # the mean of the stock that it loses with
        ("spread", "f8", _BY_SIDE),  # and its variance
        ("totals", "f8", _BY_SIDE),  # after the round
        ("behind", "f8", _BY_SIDE),
    ],
    align=True,
)

# By sides: how fast the chance of coming first grows with a lead, in standard deviations.
_SHARPNESS = np.array([0, 0, 1.17, 1.32, 1.43, 1.51, 1.58])
_SPREAD = 0.27  # of a loser's stock, as a share of the most variance that its mean allows
_VARIATION = 0.33  # of a loser's stock in a new round: its variance over its squared mean
_SURE = 1e-15


@inline_kernel
def usual_left(view: State) -> float:
    """The stock that a side loses a round with, on average."""
    stock = view.stock_size * view.players / view.sides
    left = (2.3 * math.sqrt(stock) - 2.1) * (0.93 + 0.035 * view.sides)
    left *= (0.8 if view.sides < view.players else 1.0) * (1.3 if is_crowded(view) else 1.0)
    return max(1.0, min(left, stock))


@inline_kernel
def _first(view: State, outlook: Outlook, deviation: float) -> float:
    """The chance that the viewer is the least `behind`, once luck of this deviation is added."""
    rivals, sharpness = 0.0, _SHARPNESS[view.sides] / deviation
    for side in range(1, view.sides):
        rivals += exp(sharpness * (outlook.behind[0] - outlook.behind[side]))
    return 1 / (1 + rivals)


@inline_kernel
def winner_gets(view: State) -> tuple[int, int]:
    """Points for the round, and for each stock card that the others have left."""
    return (25, 5) if view.scoring == MATTEL else (0, 1)


@inline_kernel
def _race_to_target(view: State, outlook: Outlook) -> float:
    """Each side needs some wins more. The root of the time that they take is about normal."""
    bonus, each = winner_gets(view)
    points = bonus + each * (view.sides - 1) * usual_left(view)
    variation = _VARIATION * (1 - bonus / points) ** 2 * (0.15 + 0.85 / (view.sides - 1))
    for side in range(view.sides):
        more = (view.target - outlook.totals[side]) / points + variation / 2 - 0.5
        outlook.behind[side] = math.sqrt(1 + softplus(6 * more) / 6)
    return _first(view, outlook, 0.475 * math.sqrt(1 + variation))


@inline_kernel
def _rounds_to_come(view: State, outlook: Outlook) -> float:
    """Under penalty points: the variance that they add to a side's total."""
    left, highest = usual_left(view), 0.0
    for side in range(view.sides):
        highest = max(highest, outlook.totals[side])
    each = left * (view.sides - 1) / view.sides
    rounds = 1.3 + 1.05 * max(view.target - highest, 0.0) / each
    return rounds * left**2 * (0.22 + 0.89 / view.sides)


@kernel
def _in_later_rounds(view: State, outlook: Outlook, variance: float) -> float:
    """The chance if this round doesn't decide the match. A match that is cut off is split."""
    if view.round + 1 >= view.max_rounds:
        return float(1 / view.sides)
    if view.scoring == PENALTY_POINTS:
        return _first(view, outlook, math.sqrt(variance + _rounds_to_come(view, outlook)))
    return _race_to_target(view, outlook)


@inline_kernel
def _after_penalties(view: State, outlook: Outlook, winner: int) -> float:
    goes_on, variance = 1.0, 0.0
    for side in range(view.sides):
        if side != winner:
            spare = view.target - outlook.totals[side]
            outlook.totals[side] += outlook.left[side]
            if spare < outlook.stock[side]:
                scale = 0.55 * math.sqrt(outlook.spread[side]) + 0.05
                goes_on *= logistic((spare + 0.5 - outlook.left[side]) / scale) * (spare > 0)
            variance += outlook.spread[side] / view.sides
        outlook.behind[side] = outlook.totals[side]
    now = _first(view, outlook, math.sqrt(variance) + 0.05)
    return now + goes_on * (_in_later_rounds(view, outlook, variance) - now)


@inline_kernel
def _after_points(view: State, outlook: Outlook, winner: int) -> float:
    cards = most = variance = 0.0
    for side in range(view.sides):
        cards += outlook.left[side] * (side != winner)
        most += outlook.stock[side] * (side != winner)
        variance += outlook.spread[side] * (side != winner)
    bonus, each = winner_gets(view)
    needed = np.ceil((view.target - outlook.totals[winner] - bonus) / each)  # in cards
    goes_on = 1.0
    if needed <= most:
        scale = 0.55 * math.sqrt(variance) + 0.05
        short = max(-15.0, (needed - 0.5 - cards) / scale)
        goes_on = logistic(short) * (needed > view.sides - 1)
        cards = needed - 0.5 - scale * softplus(short) / logistic(short)  # if they are too few
    outlook.totals[winner] += bonus + each * cards
    return goes_on * _in_later_rounds(view, outlook, 0.0) + (1 - goes_on) * (winner == 0)


@inline_kernel
def _odds(chance: float) -> float:
    return log(max(chance, _SURE) / max(1 - chance, _SURE))


@kernel
def match_odds(view: State, outlook: Outlook, round_odds: float) -> float:
    """The viewer's log-odds, after `foresee` has written the outlook's `wins` and `left`."""
    own, others, chance = logistic(round_odds), 0.0, 0.0
    for side in range(1, view.sides):
        outlook.wins[side] = logistic(outlook.wins[side])
        others += outlook.wins[side]
    for side in range(view.sides):
        outlook.wins[side] = outlook.wins[side] * (1 - own) / others if side else own
        stock = side_stock(view, seat_after(view, view.viewer, side))
        left = max(1.0, min(outlook.left[side] / (1 - outlook.wins[side] + 1e-9), stock))
        outlook.stock[side], outlook.left[side] = stock, left
        outlook.spread[side] = _SPREAD * (left - 1) * (stock - left)
    for winner in range(view.sides):
        for side in range(view.sides):
            outlook.totals[side] = view.totals[seat_after(view, view.viewer, side)]
        if view.scoring == PENALTY_POINTS:
            chance += outlook.wins[winner] * _after_penalties(view, outlook, winner)
        else:
            chance += outlook.wins[winner] * _after_points(view, outlook, winner)
    return _odds(chance)


@kernel
def ends_match(state: State) -> bool:
    """Whether the round is over, not yet scored, and takes a side to the end of the match."""
    highest = 0
    for side in range(state.sides):
        highest = max(highest, state.totals[side] + round_points(state, side))
    return bool(highest >= state.target + (state.scoring == PENALTY_POINTS))


@kernel
def odds_after_round(state: State, seat: int, outlook: Outlook) -> float:
    """The seat's log-odds once the round is over and not yet scored. A shared win is split."""
    highest, lowest, sharing = 0.0, np.inf, 0
    for side in range(state.sides):
        other = seat_after(state, seat, side)
        total = outlook.behind[side] = state.totals[other] + round_points(state, other)
        outlook.totals[side], highest, lowest = total, max(highest, total), min(lowest, total)
    if not ends_match(state):
        return _odds(_in_later_rounds(state, outlook, 0.0))
    if state.scoring != PENALTY_POINTS:
        return _odds(1.0 if outlook.totals[0] == highest else 0.0)
    for side in range(state.sides):
        sharing += outlook.totals[side] == lowest
    return _odds((outlook.totals[0] == lowest) / sharing)


@inline_kernel
def may_pay_to_wait(view: State) -> bool:
    """Whether going out can be wrong. Elsewhere it wins the most points that the round has left."""
    return bool(view.scoring == PENALTY_POINTS and view.sides > 2)


@kernel
def odds_on_going_out(view: State, outlook: Outlook) -> float:
    """The viewer's log-odds if the round were won with the stocks as they are."""
    view.winners = side_bits(view, view.viewer)
    odds = odds_after_round(view, view.viewer, outlook)
    view.winners = 0
    return odds
