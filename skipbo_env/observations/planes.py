"""The `planes` observation: flat, int8 and fixed in size, for ordinary networks.

It is the table's fields, then one block for each seat in turn order from the observer's.
"""

import numpy as np
from gymnasium.spaces import Box

from skipbo_env._numba.lanes import WIDTH, Lanes, load, store
from skipbo_env.kernels.actions import write_mask
from skipbo_env.kernels.jit import inline_kernel, kernel
from skipbo_env.kernels.state import (
    CARDS,
    NO_CARD,
    PLAYING,
    Array,
    State,
    States,
    counts_place,
    discard_card,
    discard_depth,
    partner,
    seat_after,
    sees_buried,
    unseen,
    unsigned,
)
from skipbo_env.observations.layout import Field, highs, offsets
from skipbo_env.rules import MAX_BUILDS, MAX_DISCARDS, MAX_HAND

HEIGHTS = 13
MOST = 127  # larger values are clipped to fit int8
MOST_COPIES, MOST_STOCK = 18, 79

TABLE_FIELDS = (
    Field("hand", CARDS, MAX_HAND, "How many of each card the observer holds"),
    Field("unseen", CARDS, MOST_COPIES, "How many of each card the observer can't see"),
    Field(
        "builds",
        MAX_BUILDS * HEIGHTS,
        1,
        "Each build pile's height, one-hot; 0s if it doesn't exist",
    ),
    Field("draw_size", 1, MOST, "Cards in the draw pile"),
    Field("completed_size", 1, MOST, "Completed cards that wait for a reshuffle"),
    Field("top_is_13", 1, 1, "Whether a build pile ends at 13"),
)
PILE_FIELDS = (
    Field("deeper", CARDS, MOST_COPIES, "How many of each card lie below the top three"),
    Field("top_cards", 3 * CARDS, 1, "The top three cards, from the top down, each one-hot"),
)
SEAT_FIELDS = (
    Field("stock_top", CARDS, 1, "The stock's top card, one-hot"),
    *(
        f._replace(name=f"pile_{pile}_{f.name}")
        for pile in range(MAX_DISCARDS)
        for f in PILE_FIELDS
    ),
    Field("depths", MAX_DISCARDS, MOST, "Cards in each discard pile"),
    Field("present", 1, 1, "1, except in a block that only pads"),
    Field("own_side", 1, 1, "Whether this is the observer or their partner"),
    Field("to_move", 1, 1, "Whether it is this seat's move"),
    Field("hand_size", 1, MAX_HAND, "Cards in hand"),
    Field("stock_size", 1, MOST_STOCK, "Cards in the stock"),
    Field("total", 1, MOST, "The match total, in percent of the target, rounded up"),
)
HAND, UNSEEN, BUILDS, DRAW, COMPLETED, TOP_IS_13, TABLE_SIZE = offsets(TABLE_FIELDS)
DEEPER, TOP_CARDS, PILE_SIZE = offsets(PILE_FIELDS)
STOCK_TOP, PILE_CARDS = offsets(SEAT_FIELDS)[:2]
DEPTHS, PRESENT, OWN_SIDE, TO_MOVE, HELD, STOCK_LEFT, TOTAL, SEAT_SIZE = offsets(SEAT_FIELDS)[-8:]

_ONE_HOT = np.diag(np.arange(WIDTH) < CARDS).astype(np.int8).ravel()


def space(seats: int) -> Box:
    return Box(0, np.array(highs([*TABLE_FIELDS, *SEAT_FIELDS * seats]), np.int8), dtype=np.int8)


@inline_kernel
def _one_hot(value: int) -> Lanes:
    """All zeros for an absent or unknown card."""
    return load(_ONE_HOT, value * WIDTH)


@inline_kernel
def _write_pile(state: State, seat: int, pile: int, whole: bool, out: Array, at: int) -> None:
    top = _one_hot(discard_card(state, seat, pile, 0))
    second = third = deeper = _one_hot(NO_CARD)
    if whole:
        second = _one_hot(discard_card(state, seat, pile, 1))
        third = _one_hot(discard_card(state, seat, pile, 2))
        counts = load(state.discard_counts, counts_place(seat, pile))
        deeper = counts - top - second - third
    store(out, at + DEEPER, deeper)
    store(out, at + TOP_CARDS, top)
    store(out, at + TOP_CARDS + CARDS, second)
    store(out, at + TOP_CARDS + 2 * CARDS, third)


@inline_kernel
def _write_seat(state: State, viewer: int, seat: int, out: Array, at: int) -> None:
    store(out, at + STOCK_TOP, _one_hot(state.stock_top[unsigned(seat)]))
    whole = sees_buried(state, viewer, seat)
    for pile in range(MAX_DISCARDS):
        _write_pile(state, seat, pile, whole, out, at + PILE_CARDS + pile * PILE_SIZE)
    for pile in range(MAX_DISCARDS):
        out[unsigned(at + DEPTHS + pile)] = min(discard_depth(state, seat, pile), MOST)
    out[unsigned(at + PRESENT)] = 1
    out[unsigned(at + OWN_SIDE)] = (seat == viewer) | (seat == partner(state, viewer))
    out[unsigned(at + TO_MOVE)] = (seat == state.mover) & (state.status == PLAYING)
    out[unsigned(at + HELD)] = state.hand_size[unsigned(seat)]
    out[unsigned(at + STOCK_LEFT)] = min(state.stock_left[unsigned(seat)], MOST_STOCK)
    percent = -(-100 * state.totals[seat] // state.target) if state.is_match else 0
    out[unsigned(at + TOTAL)] = min(percent, MOST)


@kernel
def write(state: State, viewer: int, out: Array) -> None:
    """Reads only what the viewer sees, so a true state and its view give the same result.

    Fields are written in order, since each `store` spills into the next one.
    """
    hand = load(state.hand[unsigned(viewer)], 0)
    store(out, HAND, hand)
    store(out, UNSEEN, load(state.off_table, 0) - hand)
    if state.tops_only:
        for card in range(CARDS):
            out[UNSEEN + card] = unseen(state, viewer, card)
    for build in range(MAX_BUILDS):
        height = state.height[build] if build < state.build_piles else NO_CARD
        store(out, BUILDS + build * HEIGHTS, _one_hot(height))
    out[DRAW] = min(state.draw_size, MOST)
    out[COMPLETED] = min(state.completed_size, MOST)
    out[TOP_IS_13] = state.top == 13
    for place in range(state.players):
        _write_seat(
            state, viewer, seat_after(state, viewer, place), out, TABLE_SIZE + place * SEAT_SIZE
        )
    for padding in range(TABLE_SIZE + state.players * SEAT_SIZE, len(out)):
        out[unsigned(padding)] = 0


@kernel
def write_many(states: States, games: Array, viewers: Array, out: Array) -> None:
    for i in range(len(games)):
        write(states[games[i]], viewers[i], out[i])


@kernel
def write_with_mask(game: States, viewer: int, out: Array, mask: Array) -> None:
    """Both in one call, since a call from Python costs more than either."""
    write(game[0], viewer, out)
    write_mask(game[0], viewer, mask)
