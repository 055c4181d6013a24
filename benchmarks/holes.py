"""Champions with a hole planted in them, to see what `skipbo exploit` finds.

Each plays as the champion does, but wastes its turn while the opponent's table shows a sign.
"""

import skipbo_agents
from skipbo_env import WILD, View


class _Holed:
    def __init__(self) -> None:
        self.champion = skipbo_agents.load("champion-v1")

    def sees_sign(self, tops: list[int | None], stock_card: int | None) -> bool:
        raise NotImplementedError

    def act(self, view: View) -> int:
        tops = [pile[-1] for pile in view.discards[view.seat - 1] if pile]
        if self.sees_sign(tops, view.stock_tops[view.seat - 1]):
            return view.legal_actions[-1]  # a discard, or the pass
        return self.champion.act(view)


class Fleeting(_Holed):
    """Two discard piles show the stock card's number. Each stock card that is played ends that."""

    def sees_sign(self, tops: list[int | None], stock_card: int | None) -> bool:
        return tops.count(stock_card) >= 2


class Unusual(_Holed):
    """Two discard piles show a wild, which good play all but never does."""

    def sees_sign(self, tops: list[int | None], stock_card: int | None) -> bool:
        return tops.count(WILD) >= 2
