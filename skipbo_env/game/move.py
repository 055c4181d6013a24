"""Moves, and the notation that prints and parses them.

    S(7)>B1     the stock card, a 7, onto build pile 1      7>D3   discard a 7 onto pile 3
    7>B2        a 7 from the hand; W is a wild              pass
    D2(5)>B4    the top of discard pile 2; PS and PD2 are the partner's

The card in brackets may be left out. Piles count from 1 here, and from 0 in code.
"""

import re
from dataclasses import dataclass
from functools import cache, cached_property
from typing import Literal

from skipbo_env.base.errors import NotationError, shorten
from skipbo_env.kernels import actions
from skipbo_env.kernels.actions import TARGETS
from skipbo_env.kernels.state import CARDS
from skipbo_env.rules import MAX_DISCARDS, WILD

Kind = Literal["play", "discard", "pass"]
Source = Literal["stock", "hand", "discard", "partner_stock", "partner_discard"]

# By the source's number in an action: its name, its pile and its notation.
_SOURCES: list[tuple[Source, int | None, str]] = [
    ("stock", None, "S"),
    ("hand", None, ""),
    ("hand", None, ""),
    *[("discard", pile, f"D{pile + 1}") for pile in range(MAX_DISCARDS)],
    ("partner_stock", None, "PS"),
    *[("partner_discard", pile, f"PD{pile + 1}") for pile in range(MAX_DISCARDS)],
]
_NUMBERS = {label: number for number, (_, _, label) in enumerate(_SOURCES) if label}
_CARD = r"W|1[0-3]|[1-9]"
_NOTATION = re.compile(
    rf"(?:(?P<source>P?S|P?D[1-4])(?:\((?P<shown>{_CARD})\))?|(?P<held>{_CARD}))"
    r"(?:-?>|-|TO|\u2192)?(?P<target>[BD])(?P<pile>[1-4])"
)


def card_label(card: int) -> str:
    return "W" if card == WILD else str(card)


@dataclass(frozen=True, eq=False, repr=False)
class Move:
    """One action in words. It is accepted wherever an action is, and `int(move)` is its number.

    Get moves from `view.moves` or `Move.parse`. Two are equal if they tell a player to do the same.
    """

    action: int
    card: int | None = None
    """The card moved; 0 is a wild. None for a pass, or if a parsed move doesn't say."""
    seat: int | None = None
    """Who makes or made the move, if it comes from a view."""

    def __post_init__(self) -> None:
        if actions.FIRST_DISCARD <= self.action < actions.PASS:  # these actions name their card
            object.__setattr__(self, "card", (self.action - actions.FIRST_DISCARD) // TARGETS)
        elif self.action // TARGETS == actions.HAND_WILD:
            object.__setattr__(self, "card", WILD)

    @classmethod
    def parse(cls, text: str) -> "Move":
        """Read the notation, in any letter case and spacing."""
        compact = "".join(text.split()).upper() if isinstance(text, str) else ""
        if compact == "PASS":
            return cls(actions.PASS)
        found = _NOTATION.fullmatch(compact)
        if found is None:
            raise NotationError(
                f"{shorten(text)} is not a move; write it like S>B1 (stock to build pile 1), "
                "7>B2 or W>B2 (from the hand), D1>B3 (from a discard pile), 7>D4 (discard) or pass"
            )
        label, pile = found["held"] or found["shown"], int(found["pile"]) - 1
        card = None if label is None else WILD if label == "W" else int(label)
        if found["target"] == "B":
            from_hand = actions.HAND_WILD if card == WILD else actions.HAND
            return cls(TARGETS * _NUMBERS.get(found["source"], from_hand) + pile, card)
        if found["source"] or card is None:
            raise NotationError("only a card from the hand can be discarded, as in 7>D4")
        return cls(actions.FIRST_DISCARD + TARGETS * card + pile, card)

    @cached_property
    def kind(self) -> Kind:
        if self.action == actions.PASS:
            return "pass"
        return "play" if self.action < actions.FIRST_DISCARD else "discard"

    @cached_property
    def source(self) -> Source | None:
        """Where the card comes from; None for a pass."""
        return None if self.kind == "pass" else self._origin[0]

    @cached_property
    def source_pile(self) -> int | None:
        """The discard pile that the card is played from, if any."""
        return self._origin[1]

    @cached_property
    def pile(self) -> int | None:
        """The build pile or discard pile that the card goes to; None for a pass."""
        return None if self.kind == "pass" else self.action % TARGETS

    @cached_property
    def _origin(self) -> tuple[Source, int | None, str]:
        return _SOURCES[self.action // TARGETS if self.kind == "play" else actions.HAND]

    def __index__(self) -> int:
        return self.action

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Move):
            return NotImplemented
        return self.action == other.action and (self.source != "hand" or self.card == other.card)

    def __hash__(self) -> int:
        return self.action

    def __str__(self) -> str:
        if self.kind == "pass":
            return "pass"
        origin, card = self._origin[2], "" if self.card is None else card_label(self.card)
        start = f"{origin}({card})" if origin and card else origin or card
        return f"{start}>{'B' if self.kind == 'play' else 'D'}{self.action % TARGETS + 1}"

    def __repr__(self) -> str:
        return f"Move.parse({str(self)!r})"


@cache
def unpacked_move(packed: int) -> Move:
    """A move from its form in a state's history. Moves are few, so each is made only once."""
    seat, action, card = packed >> 11, packed & 127, packed >> 7 & 15
    return Move(action, card if card < CARDS else None, seat)
