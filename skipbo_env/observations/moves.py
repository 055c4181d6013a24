"""The `moves` observation: features of the position after each legal action.

Row `a` is for action `a`, and is all zeros if that is illegal. The last row is the position as it
stands. Nothing in a row names a pile, a number or a seat, so one small network can score every
move, for any deck and any number of players. move_fields.py describes the columns.
"""

import numpy as np
from gymnasium.spaces import Box

from skipbo_env.kernels.actions import (
    ACTIONS,
    DISCARDS,
    FIRST_DISCARD,
    HAND,
    HAND_WILD,
    PARTNER_DISCARDS,
    PARTNER_STOCK,
    PASS,
    STOCK,
    offered_card,
    split_discard,
    split_play,
    write_mask,
)
from skipbo_env.kernels.jit import allocating_kernel, inline_kernel, kernel
from skipbo_env.kernels.state import (
    NO_CARD,
    PLAYING,
    UNKNOWN,
    Array,
    State,
    States,
    discard_depth,
    partner,
    side_stock,
    unsigned,
)
from skipbo_env.observations import move_fields as f
from skipbo_env.observations.layout import highs
from skipbo_env.observations.move_fields import FIELDS
from skipbo_env.observations.move_rows import (
    NOTES,
    start_notes,
    write_card,
    write_holding,
    write_others,
    write_pile,
    write_reach,
)
from skipbo_env.observations.reach import (
    Piles,
    byte,
    one,
    popped,
    pushed,
    raised,
    read_hand,
    read_piles,
    with_byte,
)
from skipbo_env.rules import PILES, WILD

__all__ = ["FIELDS", "POSITION", "space", "write_many"]

POSITION = ACTIONS  # the last row
WIDTH = len(FIELDS)

Cards = tuple[int, Piles, int]  # the observer's hand and discards, and the build piles' heights


def space(seats: int) -> Box:
    return Box(0, np.tile(np.array(highs(FIELDS), np.int8), (ACTIONS + 1, 1)), dtype=np.int8)


@inline_kernel
def _targets(state: State, viewer: int, played: int) -> tuple[int, int]:
    """My stock card and the partner's, after seat `played`, if it is one, has lost its top card."""
    mate = partner(state, viewer)
    own = _stock_top(state, viewer, viewer == played)
    mates = _stock_top(state, mate, mate == played) if mate != viewer else NO_CARD
    return (mates, NO_CARD) if own == NO_CARD else (own, mates)


@inline_kernel
def _stock_top(state: State, seat: int, played: bool) -> int:
    if played:
        return UNKNOWN if state.stock_left[seat] > 1 else NO_CARD
    return int(state.stock_top[seat])


@inline_kernel
def _own_discards(state: State, viewer: int) -> int:
    cards = 0
    for pile in range(PILES):
        cards += discard_depth(state, viewer, pile)
    return cards


@kernel
def _write_own(
    state: State, viewer: int, notes: Array, cards: Cards, added: int, played: int, row: Array
) -> None:
    """`added` is the change in own discards; `played` the seat whose stock card went, or -1."""
    hand, piles, heights = cards
    targets = _targets(state, viewer, played)
    write_holding(state, viewer, hand, piles, _own_discards(state, viewer) + added, targets[0], row)
    write_reach(state, viewer, notes, hand, piles, heights, targets, row)


@kernel
def _write_cards(state: State, card: int, pile: int, cards: Cards, row: Array) -> None:
    """The moved card, and the discard pile that it joins or leaves. `cards` are without it."""
    hand, piles, heights = cards
    target = _targets(state, state.mover, -1)[0]
    row[f.MOVES_WILD] = card == WILD
    write_card(card, hand, piles[0], heights, target, state.top, row, f.CARD)
    if pile >= 0:
        others = with_byte(piles[0], pile, NO_CARD)
        write_card(byte(piles[0], pile), hand, others, heights, target, state.top, row, f.UNDER)
        write_pile(card, piles, pile, state.top, row)


@kernel
def _write_play(state: State, notes: Array, cards: Cards, action: int, row: Array) -> None:
    (hand, piles, heights), (source, build) = cards, split_play(action)
    card, pile, played = offered_card(state, source, build), -1, -1
    if source in (STOCK, PARTNER_STOCK):
        played = state.mover if source == STOCK else partner(state, state.mover)
        row[f.PLAYS_STOCK], row[f.WINS] = 1, side_stock(state, state.mover) == 1
    elif source in (HAND, HAND_WILD):
        row[f.PLAYS_HAND], hand = 1, hand - one(card)
    else:
        pile = source - DISCARDS if source < PARTNER_STOCK else PILES + source - PARTNER_DISCARDS
        row[f.PLAYS_DISCARD], piles = 1, popped(piles, 1 << 8 * pile)
    row[f.DRAWS] = hand == 0 and not row[f.WINS]
    _write_cards(state, card, pile, (hand, piles, heights), row)
    heights = with_byte(heights, build, raised(byte(heights, build), state.top))
    added = -1 if 0 <= pile < PILES else 0
    write_others(state, state.mover, notes, heights, row)
    _write_own(state, state.mover, notes, (hand, piles, heights), added, played, row)


@kernel
def _write_turn_end(state: State, notes: Array, cards: Cards, action: int, row: Array) -> None:
    hand, piles, heights = cards
    row[f.ENDS_TURN] = 1
    if action != PASS:
        card, pile = split_discard(action)
        hand -= one(card)
        _write_cards(state, card, pile, (hand, piles, heights), row)
        piles = pushed(piles, pile, card)
    added = 0 if action == PASS else 1
    _write_own(state, state.mover, notes, (hand, piles, heights), added, -1, row)


@kernel
def _write(state: State, viewer: int, notes: Array, mask: Array, out: Array) -> None:
    """Reads only what the viewer sees, so a true state and its view give the same result."""
    heights = 0
    for build in range(PILES):
        heights = with_byte(heights, build, state.height[build])
    cards = (read_hand(state, viewer), read_piles(state, viewer, viewer), heights)
    start_notes(state, viewer, notes)
    out[POSITION, f.ENDS_TURN] = state.status != PLAYING or state.mover != viewer
    write_others(state, viewer, notes, heights, out[POSITION])
    _write_own(state, viewer, notes, cards, 0, -1, out[POSITION])
    write_mask(state, viewer, mask)
    for action in range(ACTIONS):
        if mask[action]:
            if action < FIRST_DISCARD:
                _write_play(state, notes, cards, action, out[action])
            else:  # the build piles stay, and so does all that they offer the others
                for field in range(f.RIVAL_DISTANCE, WIDTH):
                    out[action, field] = out[POSITION, field]
                _write_turn_end(state, notes, cards, action, out[action])


@kernel
def _mark_equal_rows(mask: Array, words: Array, firsts: Array, out: Array) -> None:
    """`words` is `out`, eight columns at a time."""
    distinct = 0
    for action in range(ACTIONS):
        if mask[action]:
            firsts[distinct], found = action, 0
            while not _equal(words, firsts[found], action):
                found += 1
            distinct += found == distinct
            mask[action] = 1 + firsts[found]
    for action in range(ACTIONS):
        out[action, f.SAME_AS] = mask[action]


@inline_kernel
def _equal(words: Array, first: int, second: int) -> bool:
    different = 0
    for word in range(WIDTH // 8):
        different |= words[unsigned(first), word] ^ words[unsigned(second), word]
    return different == 0


@allocating_kernel
def write_many(states: States, games: Array, viewers: Array, out: Array) -> None:
    notes, firsts = np.empty(NOTES, np.int64), np.empty(ACTIONS, np.int64)
    mask = np.empty(ACTIONS, np.int8)
    for i in range(len(games)):
        rows = out[i]
        words = rows.view(np.int64)
        words.fill(0)
        _write(states[games[i]], viewers[i], notes, mask, rows)
        _mark_equal_rows(mask, words, firsts, rows)
