"""How much the cards gave each seat in a game, in shares of a win.

Each chance event adds the judge's value of what came, less its mean over what could have come.
That has the mean 0 whatever the judge says, so taking it from a score adds no bias. A good judge
only makes the rest vary less. So nothing here may ever be fitted to the games that it scores.
"""

from collections.abc import Callable

import numpy as np

from skipbo_agents.arena.play.judge import side_chances
from skipbo_agents.arena.play.outcomes import DEALING, list_outcomes
from skipbo_env import Rules
from skipbo_env.kernels.match import start
from skipbo_env.kernels.piles import blank_states
from skipbo_env.kernels.state import STATE, Array, States

SHARE = 0.82  # of the judged luck that is taken out. The judge errs, so all of it would be too much
_AT_ONCE = 256  # positions, which then stay in the processor's cache
_OWN_STREAM = 0x6C75636B  # keeps the redeals' random numbers apart from the deal's

Judge = Callable[[States], Array]
"""By position and side, the chance of winning. It must ignore cards that nobody has seen."""


class Reckoner:
    def __init__(self, rules: Rules, match: bool, judge: Judge | None = None) -> None:
        self._rules, self._judge = rules, judge or side_chances
        self._table = blank_states(2, rules, match)
        self._positions, self._weights = np.zeros(_AT_ONCE, STATE), np.zeros(_AT_ONCE)

    def luck(self, seed: int, actions: Array) -> Array:
        """By seat, for the game that these legal actions play from that deal. It adds up to 0."""
        rules, positions, weights = self._rules, self._positions, self._weights
        start(self._table[0], np.uint64(seed))  # type: ignore[arg-type]
        luck, step, own_seed = np.zeros(rules.sides), DEALING, np.uint64(seed ^ _OWN_STREAM)
        while step < len(actions):
            count, step = list_outcomes(self._table, actions, step, own_seed, positions, weights)
            if count:
                luck += (weights[:count, None] * self._judge(positions[:count])).sum(axis=0)
        partners = rules.players // rules.sides
        return np.tile(SHARE * luck / partners, partners)
