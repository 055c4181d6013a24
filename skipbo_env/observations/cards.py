"""The `cards` observation: lossless tokens, for a transformer or a recurrent network.

A row is a token: one card on the table or in the hand, or one count. Rows of zeros pad the end.
"""

import numpy as np
from gymnasium.spaces import Box

from skipbo_env.kernels.actions import TARGETS
from skipbo_env.kernels.jit import inline_kernel, kernel
from skipbo_env.kernels.state import (
    BOTTOM,
    CARDS,
    MAX_CARDS,
    NO_CARD,
    PLAYING,
    UNKNOWN,
    Array,
    State,
    States,
    build_card,
    completed_place,
    place_below,
    seat_after,
    sees_buried,
    top_place,
)
from skipbo_env.observations.layout import Field, highs
from skipbo_env.rules import MAX_BUILDS, MAX_DISCARDS, MAX_PLAYERS

TOTAL_BASE = 10_000  # a total can outgrow int16

KINDS = {
    "padding": "Nothing; the whole row is 0",
    "top": "`count` is the number that completes a build pile",
    "draw": "`count` is the size of the draw pile",
    "to_move": "`seat` is to move; absent once the game is over",
    "partner": "`seat` is the observer's partner; absent without partners",
    "stock": "`seat`'s stock: its top `card`, and its size in `count`",
    "hand_size": "`seat` holds `count` cards",
    "total": f"`seat`'s match total is {TOTAL_BASE:,} * `position` + `count`",
    "hand": "A `card` in the observer's hand",
    "build": "A `card` in build pile `pile`; `count` is the number that it stands for",
    "discard": "A `card` in `seat`'s discard pile `pile`",
    "completed": "A `card` that waits for a reshuffle",
}
TOP, DRAW, TO_MOVE, PARTNER, STOCK, HELD, TOTAL, HAND, BUILD, DISCARD, COMPLETED = range(1, 12)

COLUMNS = (
    Field("kind", 1, len(KINDS) - 1, "What the token tells"),
    Field("seat", 1, MAX_PLAYERS - 1, "Seats after the observer's, in turn order"),
    Field("pile", 1, TARGETS - 1, "Which build pile or discard pile"),
    Field("position", 1, MAX_CARDS - 1, "How many cards lie on this one"),
    Field("card", 1, NO_CARD, f"0 is a wild, {UNKNOWN} a hidden card, and {NO_CARD} no card"),
    Field("count", 1, TOTAL_BASE - 1, "A number, for the kinds that have one"),
)


def space(seats: int) -> Box:
    """Room for the whole deck, four tokens for the table and three for each seat."""
    rows = MAX_CARDS + 4 + 3 * seats
    return Box(0, np.tile(np.array(highs(COLUMNS), np.int16), (rows, 1)), dtype=np.int16)


@inline_kernel
def write_token(
    out: Array, row: int, kind: int, seat: int, pile: int, position: int, card: int, count: int
) -> int:
    out[row, 0], out[row, 1], out[row, 2] = kind, seat, pile
    out[row, 3], out[row, 4], out[row, 5] = position, card, count
    return row + 1


@inline_kernel
def _write_counts(state: State, viewer: int, out: Array) -> int:
    row = write_token(out, 0, TOP, 0, 0, 0, NO_CARD, state.top)
    row = write_token(out, row, DRAW, 0, 0, 0, NO_CARD, state.draw_size)
    if state.status == PLAYING:
        row = write_token(
            out, row, TO_MOVE, (state.mover - viewer) % state.players, 0, 0, NO_CARD, 0
        )
    if state.sides != state.players:
        row = write_token(out, row, PARTNER, state.sides, 0, 0, NO_CARD, 0)
    for after in range(state.players):
        seat = seat_after(state, viewer, after)
        high, low = divmod(state.totals[seat], TOTAL_BASE)
        row = write_token(
            out, row, STOCK, after, 0, 0, state.stock_top[seat], state.stock_left[seat]
        )
        row = write_token(out, row, HELD, after, 0, 0, NO_CARD, state.hand_size[seat])
        row = write_token(out, row, TOTAL, after, 0, high, NO_CARD, low)
    return row


@inline_kernel
def _write_discards(state: State, viewer: int, after: int, out: Array, row: int) -> int:
    seat = seat_after(state, viewer, after)
    for pile in range(MAX_DISCARDS):
        place, under = top_place(state, seat, pile), 0
        while place != BOTTOM:
            shows = under == 0 or sees_buried(state, viewer, seat)
            card = state.card_at[place] if shows else UNKNOWN
            row = write_token(out, row, DISCARD, after, pile, under, card, 0)
            place, under = place_below(state, place), under + 1
    return row


@inline_kernel
def write_cards(state: State, viewer: int, out: Array) -> None:
    row = _write_counts(state, viewer, out)
    for card in range(CARDS):
        for _ in range(state.hand[viewer, card]):
            row = write_token(out, row, HAND, 0, 0, 0, card, 0)
    for build in range(MAX_BUILDS):
        for under in range(state.height[build]):
            number = state.height[build] - under
            card = build_card(state, build, number - 1)
            row = write_token(out, row, BUILD, 0, build, under, card, number)
    for after in range(state.players):
        row = _write_discards(state, viewer, after, out, row)
    for under in range(state.completed_size):
        card = state.pack[completed_place(state.completed_size - 1 - under)]
        row = write_token(out, row, COMPLETED, 0, 0, under, card, 0)
    while row < len(out):
        row = write_token(out, row, 0, 0, 0, 0, 0, 0)


@kernel
def write_many(states: States, games: Array, viewers: Array, out: Array) -> None:
    for i in range(len(games)):
        write_cards(states[games[i]], viewers[i], out[i])
