"""A short bot: it gives each legal move a score, and makes the best.

skipbo eval train/examples/simple_bot.py:SimpleBot greedy
"""

from skipbo_env import WILD, Move, View


class SimpleBot:
    def __init__(self, caution: int = 2) -> None:
        """It builds no pile to within `caution` cards of the next player's stock card."""
        self.caution = caution

    def act(self, view: View) -> Move:
        return max(view.moves, key=lambda move: self.score(view, move))

    def score(self, view: View, move: Move) -> float:
        if move.pile is None:  # a pass
            return 0
        if move.kind == "discard":
            return self.discard_score(view, move.card or WILD, move.pile)
        if move.source in ("stock", "partner_stock"):
            return 100
        height = view.build_heights[move.pile] + 1  # after this play
        mine = lacking(view, view.seat, height)
        if mine <= view.hand.count(WILD) - (move.source == "hand" and move.card == WILD):
            return 50 - mine - (move.card == WILD) / 2  # wilds can take it from there
        theirs = lacking(view, (view.seat + 1) % view.rules.players, height)
        if move.card == WILD or (theirs < self.caution and theirs < mine):
            return -10
        return 20

    def discard_score(self, view: View, card: int, pile: int) -> float:
        """Piles are best kept falling, so that they can be played off in order."""
        cards = view.discards[view.seat][pile]
        if card == WILD:
            return -20
        if not cards:
            return 5 + card / 100
        drop = (cards[-1] or WILD) - card
        return (8 if drop in (0, 1) else 4 - drop / 4 if drop > 0 else drop / 4) + card / 100


def lacking(view: View, seat: int, height: int) -> int:
    """How many cards a build pile of this height lacks before the seat's stock card fits."""
    stock_card = view.stock_tops[seat]
    return view.rules.top if stock_card is None else (stock_card - 1 - height) % view.rules.top
