"""Names a mistake, by how the line that was played differs from the best one."""

from collections.abc import Sequence

from skipbo_env import WILD, Move, View
from skipbo_env.kernel_access import states_of
from skipbo_env.kernels.reach import lacking

KINDS = (
    "a missed stock play",
    "a pile opened for the opponent",
    "a pile left open for the opponent",
    "a wasted wild",
    "a bad discard",
    "other card play",
)
MISSED_STOCK, OPENED_PILE, LEFT_OPEN, WASTED_WILD, BAD_DISCARD, OTHER = KINDS
FOR_THE_MATCH = "a play that is good for the round and bad for the match"
_WITHIN_REACH = 2  # cards that an opponent lacks


def kind_of(view: View, played: Sequence[Move], best: Sequence[Move]) -> str:
    """The first kind that applies."""
    if _plays_stock(best) and not _plays_stock(played):
        return MISSED_STOCK
    made, better = _after_plays(view, played), _after_plays(view, best)
    if played[-1].kind != "play" and _lacks(made) < min(_lacks(better), _WITHIN_REACH + 1):
        return OPENED_PILE if _lacks(made) < _lacks(view) else LEFT_OPEN
    if _wilds_spent(played) > _wilds_spent(best):
        return WASTED_WILD
    same_plays = _cards(made) == _cards(better)
    return BAD_DISCARD if same_plays and played[-1].kind == best[-1].kind == "discard" else OTHER


def reason_of(kind: str, played: Sequence[Move], best: Sequence[Move]) -> str:
    """The kind itself, but the last kind says how the plays differ."""
    if kind != OTHER:
        return kind
    made, better = (sum(move.kind == "play" for move in line) for line in (played, best))
    if made == better:
        return "cards played from the wrong place, or onto the wrong pile"
    return "cards kept that were better played" if made < better else "cards played too soon"


def _cards(view: View) -> object:
    return view.hand, view.discards, view.stock_sizes, sorted(view.build_heights)


def _plays_stock(moves: Sequence[Move]) -> bool:
    return any(move.source in ("stock", "partner_stock") for move in moves)


def _wilds_spent(moves: Sequence[Move]) -> int:
    return sum(m.card == WILD and m.kind == "play" and not _plays_stock([m]) for m in moves)


def _after_plays(view: View, moves: Sequence[Move]) -> View:
    for move in moves:
        view = view.after(move) if move.kind == "play" else view
    return view


def _lacks(view: View) -> int:
    return lacking(states_of(view)[0], (view.seat + 1) % view.rules.players)
