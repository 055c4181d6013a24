"""64-bit keys of what a seat knows. They read only what it sees, in an order of the game's own."""

import numpy as np

from skipbo_env.kernels.generator import Word, scramble
from skipbo_env.kernels.jit import inline_kernel, kernel
from skipbo_env.kernels.state import (
    BOTTOM,
    CARDS,
    HISTORY,
    Array,
    State,
    States,
    completed_place,
    discard_depth,
    history_place,
    place_below,
    sees_buried,
    top_place,
    unsigned,
)
from skipbo_env.rules import MAX_BUILDS, MAX_DISCARDS

_CARDS_IN_A_WORD = 15


@inline_kernel
def _fold(key: Word, value: int) -> Word:
    return scramble(key ^ np.uint64(value)) + np.uint64(1)


@inline_kernel
def _packed(values: Array, start: int, end: int, bits: int) -> int:
    word = 0
    for index in range(start, end):
        word = word << bits | np.int64(values[unsigned(index)])  # type: ignore[assignment]
    return word


@inline_kernel
def _fold_counts(key: Word, counts: Array) -> Word:
    half = CARDS // 2
    return _fold(_fold(key, _packed(counts, 0, half, 8)), _packed(counts, half, CARDS, 8))


@inline_kernel
def _fold_seat(key: Word, state: State, viewer: int, seat: int) -> Word:
    counts = state.stock_left[seat] << 8 | state.stock_top[seat] << 4 | state.hand_size[seat]
    for pile in range(MAX_DISCARDS):
        counts = counts << 8 | discard_depth(state, seat, pile)
    key, word, held = _fold(key, counts), 0, 0
    for pile in range(MAX_DISCARDS):
        place = top_place(state, seat, pile)
        while place != BOTTOM:
            word, held = word << 4 | state.card_at[unsigned(place)], held + 1
            if held == _CARDS_IN_A_WORD:
                key, word, held = _fold(key, word), 0, 0
            place = place_below(state, place) if sees_buried(state, viewer, seat) else BOTTOM
    key = _fold(key, word)
    if state.recycled:  # a hand that has shrunk since its last draw has kept no more than it holds
        kept = min(state.kept[seat], state.hand_size[seat])
        key = _fold(key, np.int64(state.drawn[seat]) << 8 | kept)
    return _fold(key, state.totals[seat]) if state.is_match else key


@kernel
def view_key(state: State, viewer: int) -> Word:
    """All but the turn and the history. A true state and the seat's view of it give the same."""
    key = _fold(np.uint64(0), np.int64(state.rules_key) << 1 | state.is_match)
    standing = viewer << 24 | state.mover << 20 | state.passes << 16 | state.status << 8
    sizes = state.draw_size << 8 | state.completed_size
    key = _fold(key, (standing | state.winners) << 32 | sizes << 1 | state.recycled)
    key = _fold(key, state.round << 32 | _packed(state.height, 0, MAX_BUILDS, 8))
    key = _fold(key, _packed(state.build_wilds, 0, MAX_BUILDS, 14))
    key = _fold(key, _packed(state.build_unnamed, 0, MAX_BUILDS, 14))
    key = _fold(key, _packed(state.hand[viewer], 0, CARDS, 4))
    for seat in range(state.players):
        key = _fold_seat(key, state, viewer, seat)
    end = completed_place(-1)
    for start in range(end - state.completed_size, end, _CARDS_IN_A_WORD):
        key = _fold(key, _packed(state.pack, start, min(start + _CARDS_IN_A_WORD, end), 4))
    if state.recycled:
        key = _fold_counts(key, state.stock_pool[viewer])
        key = _fold_counts(key, state.pools[viewer])
    return key


@kernel
def write_keys(states: States, seats: Array, out: Array) -> None:
    for row in range(len(states)):
        out[row] = view_key(states[row], seats[row])


@kernel
def key_of(view: States) -> Word:
    return view_key(view[0], view[0].viewer)


@kernel
def key_with_past(view: States) -> Word:
    """The key of a view with its turn and its history."""
    state = view[0]
    key = _fold(view_key(state, state.viewer), state.turn * (HISTORY + 1) + state.history_size)
    for ago in range(state.history_size):
        key = _fold(key, state.history[history_place(state, ago)])
    return key
