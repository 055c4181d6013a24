"""What one seat sees, as plain values. A `View` is this, and can also look ahead."""

from functools import cached_property

import numpy as np

from skipbo_env.game.legality import listed_moves, mask_of
from skipbo_env.game.move import Move
from skipbo_env.kernels import keys, piles, single
from skipbo_env.kernels.actions import ACTIONS
from skipbo_env.kernels.state import PLAYING, STATE, Array, State, States
from skipbo_env.rules import Rules


class ViewFields:
    """The part of a `View` that only reads, and so needs no other class. It holds no hidden card.

    Cards are ints, and 0 is the wild. Tuples "by seat" are indexed by the seat's own number, and
    piles are bottom first.
    """

    def __init__(self, rules: Rules, game: States, seat: int) -> None:
        self.rules = rules
        self.seat = seat
        # np.empty would walk the record's fields, which takes longer than all the rest.
        self._states: States = np.ndarray(1, STATE, bytearray(STATE.itemsize))
        single.redact(self._states, game, seat)

    @property
    def _state(self) -> State:
        return self._states[0]

    def _by_seat(self, field: str) -> tuple[int, ...]:
        return tuple(self._states[field].tolist()[0][: self.rules.players])

    @cached_property
    def current_player(self) -> int:
        return int(self._states["mover"].item())

    @cached_property
    def turn(self) -> int:
        """How many turns of this round are finished."""
        return int(self._state["turn"])

    @cached_property
    def is_over(self) -> bool:
        """Whether the round is over."""
        return bool(self._states["status"].item() != PLAYING)

    @cached_property
    def winners(self) -> tuple[int, ...]:
        """The seats that won the round."""
        return piles.seats_in(self._state["winners"])

    @cached_property
    def hand(self) -> tuple[int, ...]:
        """The seat's own cards, sorted."""
        return tuple(piles.read_hand(self._state, self.seat))

    @cached_property
    def is_match(self) -> bool:
        return bool(self._state["is_match"])

    @cached_property
    def totals(self) -> tuple[int, ...]:
        """Match totals by seat; zeros outside a match."""
        return self._by_seat("totals")

    @cached_property
    def builds(self) -> tuple[tuple[int | None, ...], ...]:
        """A card is None only in a typed view that gave the pile by its height."""
        return tuple(map(tuple, piles.read_builds(self._state)))

    @cached_property
    def build_heights(self) -> tuple[int, ...]:
        """A pile of height `h` needs the number `h + 1`."""
        return tuple(self._states["height"].tolist()[0][: self.rules.build_piles])

    @cached_property
    def completed(self) -> tuple[int | None, ...]:
        """The cards set aside since the last reshuffle; None if a typed view only counted them."""
        return tuple(piles.read_completed(self._state))

    @cached_property
    def draw_size(self) -> int:
        return int(self._state["draw_size"])

    @cached_property
    def unseen_counts(self) -> tuple[int, ...]:
        """By card, up to the top: how many are where this seat can't see them."""
        return tuple(single.count_unseen(self._states, card) for card in range(self.rules.top + 1))

    @cached_property
    def stock_tops(self) -> tuple[int | None, ...]:
        """By seat; None for an empty stock."""
        return tuple(map(piles.SHOWN.__getitem__, self._by_seat("stock_top")))

    @cached_property
    def stock_sizes(self) -> tuple[int, ...]:
        return self._by_seat("stock_left")

    @cached_property
    def hand_sizes(self) -> tuple[int, ...]:
        return self._by_seat("hand_size")

    @cached_property
    def discards(self) -> tuple[tuple[tuple[int | None, ...], ...], ...]:
        """By seat and pile. A card that `visible_discards="top"` hides is None."""
        return piles.read_discards(self._states, self.rules)

    @cached_property
    def history(self) -> tuple[Move, ...]:
        """The round's last 64 moves, oldest first; under `top`, those since this seat's own."""
        return listed_moves(single.list_history, self._states)

    @cached_property
    def hidden_card_shows(self) -> bool:
        """True for a view from `after` whose move drew or uncovered a card that was hidden.

        That card is missing from `hand`, or None in its pile, and the view offers no moves.
        `sample_game` deals it at random.
        """
        return single.hidden_card_shows(self._states)

    @property
    def action_mask(self) -> Array:
        """A new int8 array with 1 for each legal action; all 0 unless it is this seat's move."""
        if self.hidden_card_shows:
            return np.zeros(ACTIONS, np.int8)
        return mask_of(self._states, self.seat)

    @cached_property
    def legal_actions(self) -> tuple[int, ...]:
        return tuple(self.action_mask.nonzero()[0].tolist())

    @cached_property
    def moves(self) -> tuple[Move, ...]:
        """The legal actions as moves."""
        return listed_moves(single.list_moves, self._states)

    @cached_property
    def key(self) -> int:
        """64 bits of all that the seat knows, but for the turn and the history.

        It is for transposition tables. It may change between releases, so don't store it.
        """
        return int(keys.key_of(self._states))

    @cached_property
    def _key_with_past(self) -> int:
        return int(keys.key_with_past(self._states))

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, ViewFields):
            return NotImplemented
        same_keys = self._key_with_past == other._key_with_past and self.key == other.key
        return same_keys and (self.rules is other.rules or self.rules == other.rules)

    def __hash__(self) -> int:
        return self._key_with_past

    def __repr__(self) -> str:
        return f"<View from seat {self.seat}: {self._standing}>"

    @property
    def _standing(self) -> str:
        if self.is_over:
            return f"ended on turn {self.turn}, winners {self.winners}"
        return f"turn {self.turn + 1}, seat {self.current_player} to move"
