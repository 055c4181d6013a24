"""What a lead in a match is worth when all the other sides play against it.

The champion's formula has each side play the later rounds for itself. But where it holds three
sides or more, those who trail hold the leader back together, and keep the match from ending. So
the coach pulls the formula's chance towards an even share, which keeps the order of the lines.
The constants are fitted to champion-v2's self-play, in matches up to the default lengths.
"""

import math

import numpy as np

from skipbo_agents.champion.match_chance import ends_match, usual_left, winner_gets
from skipbo_agents.champion.network import sigmoid
from skipbo_env.kernels.jit import kernel
from skipbo_env.kernels.state import PENALTY_POINTS, State

# Each pair is for points that a winner gains, and for penalty points.
# From three sides on: the stock left in a usual round at which half of a lead counts.
_HALVED_AT = np.array([[28.0, 9.3, 10.7, 12.2], [9.3, 7.3, 8.1, 7.8]])
_IN_TEAMS = 0.6
_REACH = (3.2, 40.0)  # the log-odds beyond which a lead is too great to be held back
_LIFT = 0.125  # of the log-odds, so that the chances of all sides still add up to about 1


@kernel
def _room(view: State) -> float:
    """About 1, but 0 where any side's win ends the match, so that none gains by holding back."""
    lowest, highest, left = view.totals[0], view.totals[0], usual_left(view)
    for side in range(view.sides):
        lowest, highest = min(lowest, view.totals[side]), max(highest, view.totals[side])
    if view.scoring == PENALTY_POINTS:
        # The usual losses that the leader and the last side can still afford.
        leader, last = (view.target - lowest) / left, (view.target - highest) / left
        # The leader is held back hardest just before the end.
        near_end = min(1 + 0.33 * math.exp(-last), 1.04 + 1.2 * last)
        return float(min(1.0, 0.6 * leader) * near_end)
    (bonus, each), losers = winner_gets(view), view.sides - 1
    cards_needed = (view.target - lowest - bonus) / each
    return float(max(0.0, min(1.0, (cards_needed - losers) / (losers * left))))


@kernel
def after_ganging_up(view: State, chance: float) -> float:
    no_more_rounds = view.round + 1 >= view.max_rounds or ends_match(view)
    if view.sides == 2 or no_more_rounds or not 0 < chance < 1:
        return chance
    kind, left = int(view.scoring == PENALTY_POINTS), usual_left(view)
    halved_at = _HALVED_AT[kind, view.sides - 3] * (_IN_TEAMS if view.sides < view.players else 1)
    odds = math.log(chance / (1 - chance))
    lead = _REACH[kind] * math.tanh((odds + math.log(view.sides - 1)) / _REACH[kind])
    return sigmoid(odds - (lead - _LIFT) * _room(view) * left / (left + halved_at))
