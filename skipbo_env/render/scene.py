"""What there is to draw, as plain values. Text, picture and browser all start from here."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import count
from typing import TypeAlias

from skipbo_env.base.errors import SkipBoError
from skipbo_env.game import Game, Match, View
from skipbo_env.game.move import Move
from skipbo_env.rules import Rules

Drawable: TypeAlias = View | Game | Match
Cards: TypeAlias = tuple[int | None, ...]  # bottom first; None lies face down

_LONGEST_NAME = 24


@dataclass(frozen=True)
class Seat:
    name: str
    stock_top: int | None
    stock_size: int
    hand: Cards
    discards: tuple[Cards, ...]
    total: int | None  # None outside a match
    team: str | None  # a letter; None without partners


@dataclass(frozen=True)
class Scene:
    rules: Rules
    viewer: int | None  # None if all-seeing
    mover: int | None  # None once the round is over
    winners: tuple[int, ...]  # of the round
    status: str
    seats: tuple[Seat, ...]
    builds: tuple[tuple[int, ...], ...]  # a card that a typed view left out is its number
    draw_size: int
    completed_size: int
    last_move: Move | None

    def with_totals(self, totals: Sequence[int]) -> "Scene":
        """A round that has ended still holds the totals from before it was scored."""
        seats = zip(self.seats, totals, strict=True)
        return replace(self, seats=tuple(replace(seat, total=total) for seat, total in seats))


def scene_of(shown: Drawable, names: Sequence[str] | None = None) -> Scene:
    """A view's scene is made from that view alone, so it can't hold a hidden card."""
    rules = shown.rules
    if isinstance(shown, View):
        views, viewer = [shown] * rules.players, shown.seat
    else:
        views, viewer = [shown.view(seat) for seat in range(rules.players)], None
    labels = seat_names(rules.players, names)
    table = views[0]
    # Under visible_discards="top", a seat's history is empty just after its own move.
    history = max((view.history for view in views), key=len)
    return Scene(
        rules=rules,
        viewer=viewer,
        mover=None if table.is_over else table.current_player,
        winners=table.winners,
        status=_status(table, labels),
        seats=tuple(_seat(view, seat, labels[seat]) for seat, view in enumerate(views)),
        builds=tuple(
            tuple(number if card is None else card for number, card in enumerate(pile, 1))
            for pile in table.builds
        ),
        draw_size=table.draw_size,
        completed_size=len(table.completed),
        last_move=history[-1] if history else None,
    )


def seat_names(players: int, names: Sequence[str] | None) -> list[str]:
    """Short, printable and distinct."""
    if names is None:
        return [f"seat {seat}" for seat in range(players)]
    if len(names) != players:
        raise SkipBoError(f"{players} players need {players} names, not {len(names)}")
    short = [_shorten(name) or f"seat {seat}" for seat, name in enumerate(names)]
    labels: list[str] = []
    for name in short:
        numbered = (f"{name} {number}" for number in count(1))
        free = (label for label in numbered if label not in short and label not in labels)
        labels.append(name if short.count(name) == 1 else next(free))
    return labels


def _shorten(name: str) -> str:
    name = "".join(letter if letter.isprintable() else "?" for letter in name).strip()
    # The end of a path or of file.py:Class says more than its start.
    return name if len(name) <= _LONGEST_NAME else "..." + name[3 - _LONGEST_NAME :]


def _seat(view: View, seat: int, name: str) -> Seat:
    known = view.hand if seat == view.seat else ()
    return Seat(
        name=name,
        stock_top=view.stock_tops[seat],
        stock_size=view.stock_sizes[seat],
        hand=(*known, *[None] * (view.hand_sizes[seat] - len(known))),
        discards=view.discards[seat],
        total=view.totals[seat] if view.is_match else None,
        team="ABC"[seat % view.rules.sides] if view.rules.partners else None,
    )


def _status(view: View, names: Sequence[str]) -> str:
    if not view.is_over:
        return f"Turn {view.turn + 1}: {names[view.current_player]} to move"
    if not view.winners:
        return "The round ended with no winner"
    return f"{' and '.join(names[seat] for seat in view.winners)} won the round"
