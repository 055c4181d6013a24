"""The all-seeing state, for centralised critics. It is no observation: no agent may be given it.

It is what no seat sees, then seat 0's `planes` with every discard pile open.
"""

import numpy as np
from gymnasium.spaces import Box

from skipbo_env._numba.memory import copy_record
from skipbo_env.kernels.jit import inline_kernel, kernel
from skipbo_env.kernels.state import (
    BOTTOM,
    CARDS,
    MAX_CARDS,
    STATE,
    Array,
    State,
    States,
    place_below,
    stock_place,
    top_place,
)
from skipbo_env.observations import planes
from skipbo_env.observations.layout import Field, highs, offsets
from skipbo_env.rules import MAX_DISCARDS, MAX_HAND

TABLE_FIELDS = (
    Field("draw", MAX_CARDS, CARDS, "The draw pile, next card first"),
    Field("discards", MAX_CARDS, CARDS, "All discard piles end to end, each from the top down"),
)
SEAT_FIELDS = (
    Field("hand", CARDS, MAX_HAND, "How many of each card the seat holds"),
    Field("stock", planes.MOST_STOCK - 1, CARDS, "The face-down stock, next card first"),
)
DRAW, DISCARDS, TABLE_SIZE = offsets(TABLE_FIELDS)
HAND, STOCK, SEAT_SIZE = offsets(SEAT_FIELDS)


def space(seats: int) -> Box:
    hidden = np.array(highs([*TABLE_FIELDS, *SEAT_FIELDS * seats]), np.int8)
    return Box(0, np.concatenate([hidden, planes.space(seats).high]), dtype=np.int8)


def encode_states(states: States, seats: int) -> Array:
    """One row for each state, with room for `seats` players."""
    planes_at = TABLE_SIZE + seats * SEAT_SIZE
    out = np.zeros((len(states), planes_at + planes.TABLE_SIZE + seats * planes.SEAT_SIZE), np.int8)
    _write_many(states, np.empty(1, STATE), planes_at, out)
    return out


@inline_kernel
def _write_hidden(state: State, out: Array) -> None:
    """A card in a list is its number plus one, so that 0 can pad."""
    for under in range(state.draw_size):
        out[DRAW + under] = state.pack[state.draw_size - 1 - under] + 1
    listed = DISCARDS
    for seat in range(state.players):
        at, face_down = TABLE_SIZE + seat * SEAT_SIZE, state.stock_left[seat] - 1
        for card in range(CARDS):
            out[at + HAND + card] = state.hand[seat, card]
        for under in range(min(face_down, SEAT_SIZE - STOCK)):
            place = stock_place(state, seat, face_down - 1 - under)
            out[at + STOCK + under] = state.card_at[place] + 1
        for pile in range(MAX_DISCARDS):
            place = top_place(state, seat, pile)
            while place != BOTTOM:
                out[listed] = state.card_at[place] + 1
                place, listed = place_below(state, place), listed + 1


@kernel
def _write_many(states: States, scratch: States, planes_at: int, out: Array) -> None:
    opened = scratch[0]
    for game in range(len(states)):
        copy_record(opened, states[game])
        opened.tops_only = False
        _write_hidden(opened, out[game])
        planes.write(opened, 0, out[game][planes_at:])
