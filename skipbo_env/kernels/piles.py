"""A state as plain Python values, and back. Lists of cards are bottom first."""

import ast
import sys
import zlib
from collections.abc import Sequence
from functools import lru_cache
from typing import Any

import numpy as np
from numpy.lib.format import descr_to_dtype

from skipbo_env.base.errors import SkipBoError
from skipbo_env.kernels.jit import kernel
from skipbo_env.kernels.round import block, side_bits, turn_up_stock
from skipbo_env.kernels.state import (
    BOTTOM,
    CARDS,
    CUT_OFF,
    MAX_CARDS,
    MAX_IDLE_PLAYS,
    NOBODY,
    SLOTS,
    STATE,
    UNKNOWN,
    WON,
    Array,
    State,
    States,
    clear_places,
    push_discard,
    remember,
    side_stock,
    stock_place,
)
from skipbo_env.rules import MAX_DISCARDS, WILD, Rules, is_usual
from skipbo_env.rules.options import OPTIONS

Cards = Sequence[int]
Pile = tuple[int | None, ...]

SHOWN = (*range(CARDS), None, None)  # by card: None for a hidden one, and for none
_CARDS = np.arange(CARDS)
_RESTRICTIONS = ("build_piles", "discard_piles", "forced_ones", "no_wild_discards")
_RAW = np.dtype((np.void, STATE.itemsize))
_DTYPES = {name: STATE[name] for name in STATE.names or ()}


def _layout(record: np.dtype[np.void]) -> bytes:
    return f"{sys.byteorder} {record.descr}".encode()


LAYOUT = _layout(STATE)
"""Store it beside the bytes of states."""


def blank_states(count: int, rules: Rules, match: bool) -> States:
    """States with their rules, and no cards yet."""
    return np.ndarray(count, STATE, np.frombuffer(_blank(rules, match) * count, np.uint8))


@lru_cache(maxsize=256)
def _blank(rules: Rules, match: bool) -> bytearray:
    state = np.zeros(1, STATE)[0]
    for name in OPTIONS.keys() & _DTYPES.keys() - {"hand_size", "head_start"}:
        value, choices = getattr(rules, name), list(OPTIONS[name].choices)
        state[name] = choices.index(value) if choices else value
    state["sides"], state["top"], state["is_match"] = rules.sides, rules.top, match
    state["wilds"], state["copies"] = rules.card_counts[:2]
    state["full_hand"] = rules.hand_size
    state["tops_only"] = rules.visible_discards == "top"
    state["blocked_draws"] = rules.blocked == "draw"
    state["restricted"] = not all(is_usual(rules, name) for name in _RESTRICTIONS)
    state["head_start"][: len(rules.head_start)] = rules.head_start
    for seat in range(rules.players):
        stocks = [sum(rules.stock_sizes[side :: rules.sides]) for side in range(rules.sides)]
        own = stocks.pop(seat % rules.sides)
        state["head_lead"][seat] = min(stocks) - own
    state["rules_key"] = zlib.crc32(repr(rules).encode())
    state["viewer"] = state["loser"] = NOBODY
    return bytearray(state.tobytes())


def copy_states(states: States, rows: Array | None = None) -> States:
    """All, or those of `rows`. NumPy copies records field by field, far slower than as bytes."""
    raw = states.view(_RAW)
    return (raw.copy() if rows is None else raw.take(rows)).view(STATE)


def states_from_bytes(stored: Array, layout: bytes) -> States | None:
    """States from their bytes and the LAYOUT that they had, or None if that is unknown.

    A field that an earlier release lacked is as the usual rules have it.
    """
    byteorder, _, description = layout.decode("ascii", "replace").partition(" ")
    try:
        old = stored.view(descr_to_dtype(ast.literal_eval(description)))
    except (ValueError, TypeError, SyntaxError):
        return None
    names = old.dtype.names or ("",)
    if byteorder != sys.byteorder or any(
        _DTYPES.get(name, object) != old.dtype[name] for name in names
    ):
        return None
    states = blank_states(old.size, Rules(), match=False)
    for name in names:
        states[name] = old[name].reshape(states[name].shape)
    return states


def unpickle(holder: object, saved: dict[str, Any]) -> None:
    """A `__setstate__` that gives kernels what they take: today's layout, and writable memory."""
    states = saved["_states"]
    if states.dtype != STATE:
        states = states_from_bytes(states.view(np.uint8), _layout(states.dtype))
        if states is None:
            raise SkipBoError(
                "these games were pickled by another release; "
                "to keep games for long, store each one's to_dict()"
            )
    elif not states.flags.writeable:  # as from Dask or joblib
        states = copy_states(states)
    vars(holder).update(saved, _states=states)


def seats_in(bits: int) -> tuple[int, ...]:
    return tuple(seat for seat in range(int(bits).bit_length()) if bits >> seat & 1)


def read_hand(state: State, seat: int) -> list[int]:
    return _CARDS.repeat(state["hand"][seat, :CARDS]).tolist()


def read_stock(state: State, seat: int) -> list[int]:
    bottom, left = 1 + seat * int(state["stock_size"]), int(state["stock_left"][seat])
    face_down = state["card_at"][bottom : bottom + left - 1].tolist()  # see `stock_place`
    return [*face_down, int(state["stock_top"][seat])] if left else []


def read_discards(game: States, rules: Rules) -> tuple[tuple[Pile, ...], ...]:
    """By seat and pile."""
    cards, below = game["card_at"].tobytes(), game["below"].tobytes()
    piles = []
    for place in game["discard_head"].tobytes()[: rules.players * MAX_DISCARDS]:
        pile = []
        while place != BOTTOM:
            pile.append(SHOWN[cards[place]])
            place = below[place]
        piles.append(tuple(pile[::-1]))
    firsts = range(0, len(piles), MAX_DISCARDS)
    return tuple(tuple(piles[first : first + rules.discard_piles]) for first in firsts)


def read_builds(state: State) -> list[list[int | None]]:
    piles = zip(
        *(state[f].tolist() for f in ("height", "build_wilds", "build_unnamed")), strict=True
    )
    return [
        [None if unnamed >> i & 1 else WILD if wilds >> i & 1 else i + 1 for i in range(height)]
        for height, wilds, unnamed in piles
    ][: state["build_piles"]]


def read_draw(state: State) -> list[int]:
    return state["pack"][: state["draw_size"]].tolist()


def read_completed(state: State) -> list[int | None]:
    return [SHOWN[card] for card in state["pack"][::-1][: state["completed_size"]].tolist()]


def write_seats(game: States, seats: Sequence[tuple[Cards, Cards, Sequence[Cards]]]) -> None:
    """Give each seat its stock, its hand and its discard piles."""
    state = game[0]
    stocks = np.zeros((len(seats), MAX_CARDS), np.int8)
    for seat, (stock, _, _) in enumerate(seats):
        state["stock_left"][seat], stocks[seat, : len(stock)] = len(stock), stock
    _lay_stocks(game, stocks)
    for seat, (_, hand, piles) in enumerate(seats):
        state["hand_size"][seat] = len(hand)
        state["hand"][seat] = np.bincount(np.array(hand, int), minlength=SLOTS)
        state["off_table"] += state["hand"][seat]
        for pile, cards in enumerate(piles):
            for card in cards:
                _push_discard(game, seat, pile, card)


def write_middle(game: States, builds: Sequence[Cards], draw: Cards, completed: Cards) -> None:
    state = game[0]
    for build, cards in enumerate(builds):
        state["height"][build] = len(cards)
        for field, kind in (("build_wilds", WILD), ("build_unnamed", UNKNOWN)):
            state[field][build] = sum(1 << i for i, card in enumerate(cards) if card == kind)
    state["unnamed"] = sum(cards.count(UNKNOWN) for cards in (*builds, completed))
    state["draw_size"], state["completed_size"] = len(draw), len(completed)
    state["pack"][: len(draw)] = draw
    state["pack"][MAX_CARDS - len(completed) :] = completed[::-1]
    for card in draw:
        state["off_table"][card] += 1


@kernel
def write_move(game: States, seat: int, action: int, card: int) -> None:
    remember(game[0], seat, action, card)


@kernel
def judge(game: States) -> None:
    """Work out how a round that was written from outside stands."""
    state = game[0]
    for side in range(state.sides):
        if side_stock(state, side) == 0:
            state.status, state.winners = WON, side_bits(state, side)
            return
    if state.passes == state.players:
        block(state)
    elif state.turn == state.max_turns or state.idle_plays == MAX_IDLE_PLAYS:
        state.status = CUT_OFF


@kernel
def _lay_stocks(game: States, stocks: Array) -> None:
    state = game[0]
    clear_places(state)
    for seat in range(state.players):
        for height in range(state.stock_left[seat]):
            state.card_at[stock_place(state, seat, height)] = stocks[seat, height]
            state.off_table[stocks[seat, height]] += 1
        turn_up_stock(state, seat)


@kernel
def _push_discard(game: States, seat: int, pile: int, card: int) -> None:
    push_discard(game[0], seat, pile, card)
