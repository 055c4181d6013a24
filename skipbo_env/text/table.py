"""What a seat sees, in few tokens."""

from collections.abc import Iterable, Sequence
from itertools import groupby

from skipbo_env.base.errors import SkipBoError, shorten
from skipbo_env.game import View
from skipbo_env.game.move import card_label
from skipbo_env.rules import WILD


def describe(view: View, legal_moves: bool = True) -> str:
    """All that the seat may know of the table, and by default the moves that it may make now."""
    if not isinstance(view, View):
        raise SkipBoError(f"describe takes a view, as from game.view(seat), not {shorten(view)}")
    players, top = view.rules.players, view.rules.top
    piles = len(view.completed) // top
    lines = [
        f"You are seat {view.seat}. {_standing(view)} Discard piles are listed bottom to top.",
        *(_seat(view, (view.seat + step) % players) for step in range(players)),
        "Build piles: "
        + ", ".join(
            f"B{number + 1} needs {len(pile) + 1}{_wilds_in(pile, 1, len(pile))}"
            for number, pile in enumerate(view.builds)
        ),
        f"Draw pile: {view.draw_size}. "
        f"Completed piles: {piles}{_wilds_in(view.completed, piles, top)}",
        *_last_moves(view),
    ]
    if legal_moves and view.moves:
        lines.append(f"Legal now: {', '.join(map(str, view.moves))}")
    return "\n".join(lines)


def _standing(view: View) -> str:
    if view.is_over:
        winners = " and ".join(f"seat {seat}" for seat in view.winners)
        return f"The round is over, and {winners or 'nobody'} won."
    return f"Turn {view.turn + 1}, seat {view.current_player} to move."


def _cards(cards: Iterable[int | None]) -> str:
    return " ".join("?" if card is None else card_label(card) for card in cards)


def _seat(view: View, seat: int) -> str:
    own, size = seat == view.seat, view.stock_sizes[seat]
    role = "you" if own else "partner" if seat == view.rules.partner(view.seat) else "opponent"
    parts = [f"{view.totals[seat]} points"] * view.is_match
    parts += [
        f"stock shows {_cards([view.stock_tops[seat]])} ({size} left)" if size else "stock empty",
        f"hand [{_cards(view.hand)}]" if own else f"{view.hand_sizes[seat]} in hand",
        *(f"D{number + 1} [{_cards(pile)}]" for number, pile in enumerate(view.discards[seat])),
    ]
    return f"Seat {seat} ({role}): {', '.join(parts)}"


def _wilds_in(cards: Sequence[int | None], piles: int, height: int) -> str:
    """The numbers that wilds stand for in so many piles. That tells every card in them."""
    if WILD not in cards or None in cards:
        return ""
    missing = (n for n in range(1, height + 1) for _ in range(piles - cards.count(n)))
    return f" (W for {_cards(missing)})"


def _last_moves(view: View) -> list[str]:
    """Those since the seat's last turn ended."""
    ends = [at for at, m in enumerate(view.history, 1) if m.seat == view.seat and m.kind != "play"]
    turns = groupby(view.history[max(ends, default=0) :], lambda move: move.seat)
    return [f"Seat {seat} just played: {', '.join(map(str, moves))}" for seat, moves in turns]
