"""The `moves` observation: features of the position after each legal action.

Row `a` is for action `a`, and is all zeros if that is illegal. The last row is the position as it
stands. Nothing in a row names a pile, a number or a seat, so one small network can score every
move, for any deck and any number of players. move_fields.py describes the columns.
"""

from typing import Any

import numpy as np
from gymnasium.spaces import Box

from skipbo_env._numba.columns import ROWS, filled, read, where, write, write_across
from skipbo_env._numba.memory import CACHE_LINE, prefetch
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
from skipbo_env.kernels.generator import below, scramble
from skipbo_env.kernels.jit import allocating_kernel, inline_kernel, kernel
from skipbo_env.kernels.reach import stock_card
from skipbo_env.kernels.state import (
    CARDS,
    NO_CARD,
    PLAYING,
    UNKNOWN,
    Array,
    State,
    States,
    discard_depth,
    partner,
    prefetch_counters,
    prefetch_table,
    seat_after,
    side_stock,
    unsigned,
)
from skipbo_env.observations import move_chances as chances
from skipbo_env.observations import move_columns as columns
from skipbo_env.observations import move_fields as f
from skipbo_env.observations.layout import highs
from skipbo_env.observations.move_fields import FIELDS
from skipbo_env.observations.move_table import (
    BUILD,
    HEIGHTS,
    MOVED,
    NOTHING,
    PILE,
    TABLE_SIZE,
    TARGETS,
    build_count,
    cell,
    lay_out,
    least,
    note_sizes,
    place,
    playable_piles,
)
from skipbo_env.observations.reach import (
    Piles,
    byte,
    one,
    play_out,
    popped,
    raised,
    read_hand,
    read_piles,
    with_byte,
)
from skipbo_env.rules import MAX_BUILDS, MAX_DISCARDS

__all__ = ["FIELDS", "POSITION", "space", "write_many"]

POSITION = ACTIONS  # the last row
WORDS = len(FIELDS) // 8  # of eight fields, in a row
_HIGHS = np.array(highs(FIELDS), np.int8)
_HIGH_COLUMNS = _HIGHS.repeat(ROWS)
_LINES = -(-(ACTIONS + 1) * len(FIELDS) // CACHE_LINE)
_WHOLE = np.dtype([("words", "i8", ((ACTIONS + 1) * WORDS,))])
_HASHED = 256  # places for the distinct rows, which are at most ACTIONS

Cards = tuple[int, Piles, int]  # the observer's hand and discards, and the build piles' heights


def space(seats: int) -> Box:
    return Box(0, np.tile(_HIGHS, (ACTIONS + 1, 1)), dtype=np.int8)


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
    for pile in range(MAX_DISCARDS):
        cards += discard_depth(state, viewer, pile)
    return cards


@inline_kernel
def _enter_play(state: State, action: int, table: Array, row: int) -> None:
    source, build = split_play(action)
    table[place(MOVED, row)], table[place(BUILD, row)] = offered_card(state, source, build), build
    if source in (STOCK, PARTNER_STOCK):
        played = state.mover if source == STOCK else partner(state, state.mover)
        targets = _targets(state, state.mover, played)
        table[place(TARGETS, row)], table[place(TARGETS + 1, row)] = targets
        table[place(f.PLAYS_STOCK, row)] = 1
        table[place(f.WINS, row)] = side_stock(state, state.mover) == 1
    elif source in (HAND, HAND_WILD):
        table[place(f.PLAYS_HAND, row)] = 1
    else:
        pile = (
            source - DISCARDS
            if source < PARTNER_STOCK
            else MAX_DISCARDS + source - PARTNER_DISCARDS
        )
        table[place(f.PLAYS_DISCARD, row)], table[place(PILE, row)] = 1, pile


@kernel
def _enter_moves(state: State, viewer: int, cards: Cards, actions: Array, table: Array) -> None:
    """Give each action a row of the table, which holds the position before it."""
    hand, piles, heights = cards
    lay_out(table, hand, piles, playable_piles(state))
    for build in range(MAX_BUILDS):
        write(table, HEIGHTS + build, filled(byte(heights, build)))
    for field in range(f.CARD):
        write(table, field, filled(0))
    targets = _targets(state, viewer, -1)
    write(table, TARGETS, filled(targets[0]))
    write(table, TARGETS + 1, filled(targets[1]))
    write(table, MOVED, filled(NO_CARD))
    write(table, PILE, filled(NOTHING))
    write(table, BUILD, filled(NOTHING))
    for row in range(len(actions)):
        action = actions[row]
        if action < FIRST_DISCARD:
            _enter_play(state, action, table, row)
        elif action < PASS:
            table[place(MOVED, row)], table[place(PILE, row)] = split_discard(action)
        waits = state.status != PLAYING or state.mover != viewer
        table[place(f.ENDS_TURN, row)] = waits or FIRST_DISCARD <= action <= PASS


@inline_kernel
def _try_moves(state: State, viewer: int, table: Array, rows: int, hidden: int) -> None:
    """Make each row's move, and fill the fields that are worked out for all rows at once."""
    piles, top = playable_piles(state), state.top
    rival_card = stock_card(state, seat_after(state, viewer, 1))
    columns.take_cards(table, piles)
    columns.write_cards(table, piles, top, _targets(state, viewer, -1)[0])
    columns.lay_cards(table, top)
    columns.write_holding(table, piles, top, _own_discards(state, viewer), rival_card)
    columns.write_reach(table, piles, top)
    chances.write_chances(table, rows, hidden)
    chances.write_rival(table, top, rival_card)
    chances.write_race(state, viewer, table)
    write(
        table, f.STOCK_CHANCE, where(read(table, TARGETS) < CARDS, read(table, f.STOCK_CHANCE), 0)
    )
    emptied = (read(table, f.HAND_SIZE) == 0) & (read(table, BUILD) != NOTHING)
    write(table, f.DRAWS, emptied & (read(table, f.WINS) == 0))


@kernel
def _write_emptying(cards: Cards, top: int, table: Array, rows: int) -> None:
    """How much of the hand the turn can still play, in each row where it goes on."""
    for field in (f.HAND_STUCK, f.CAN_EMPTY, f.EMPTY_WILDS):
        write(table, field, filled(0))
    for row in range(rows):
        if cell(table, f.ENDS_TURN, row):
            break  # the position and the plays come first
        (hand, piles, heights), build = cards, cell(table, BUILD, row)
        hand -= cell(table, f.PLAYS_HAND, row) * one(cell(table, MOVED, row))
        if cell(table, f.PLAYS_DISCARD, row):
            piles = popped(piles, 1 << 8 * cell(table, PILE, row))
        if build != NOTHING:
            heights = with_byte(heights, build, raised(byte(heights, build), top))
        stuck, spent = play_out(hand, piles, heights, build_count(table), top)
        table[place(f.HAND_STUCK, row)], table[place(f.CAN_EMPTY, row)] = stuck, stuck == 0
        table[place(f.EMPTY_WILDS, row)] = spent if stuck == 0 else 0


@kernel
def _copy_out(table: Array, actions: Array, across: Array, words: Array) -> None:
    """From the table to the observation, whose rows are `words`."""
    for word in range(WORDS):
        for field in range(8 * word, 8 * word + 8):
            write(table, field, least(read(table, field), read(_HIGH_COLUMNS, field)))
        write_across(table, 8 * word, across[word * ROWS :])
    for row in range(len(actions)):
        first = actions[row] * WORDS
        for word in range(WORDS):
            words[unsigned(first + word)] = across[unsigned(word * ROWS + row)]


@inline_kernel
def _fetch_quarter(observation: Any, quarter: int) -> None:
    for line in range(quarter * _LINES // 4, (quarter + 1) * _LINES // 4):
        prefetch(observation, line * CACHE_LINE)


@kernel
def _write(
    state: State, viewer: int, actions: Array, table: Array, across: Array, out: Any, following: Any
) -> None:
    """Reads only what the viewer sees, so a true state and its view give the same result.

    Meanwhile it fetches the memory of the following observation, or clearing that would wait.
    """
    out.words.fill(0)
    _fetch_quarter(following, 0)
    heights = 0
    for build in range(MAX_BUILDS):
        heights = with_byte(heights, build, state.height[build])
    cards = (read_hand(state, viewer), read_piles(state, viewer, viewer), heights)
    note_sizes(state, table)
    hidden = chances.note_other_seats(state, viewer, table)
    for first in range(0, len(actions), ROWS):
        some = actions[first : first + ROWS]
        _fetch_quarter(following, 1)
        _enter_moves(state, viewer, cards, some, table)
        _try_moves(state, viewer, table, len(some), hidden)
        _fetch_quarter(following, 2)
        _write_emptying(cards, state.top, table, len(some))
        _copy_out(table, some, across, out.words)
    _fetch_quarter(following, 3)


@kernel
def _mark_equal_rows(
    actions: Array, words: Array, firsts: Array, same_as: Array, out: Array
) -> None:
    """`words` is `out`, eight fields at a time. `firsts` is a hash table of 1 + an action."""
    firsts.fill(0)
    for i in range(len(actions)):
        action, mixed = actions[i], np.uint64(0)
        for word in range(WORDS):
            mixed = np.uint64(31) * mixed + np.uint64(words[unsigned(action * WORDS + word)])
        at = below(scramble(mixed), _HASHED)
        while firsts[at] and not _equal(words, firsts[at] - 1, action):
            at = (at + 1) & _HASHED - 1
        firsts[at] = same_as[i] = firsts[at] if firsts[at] else 1 + action
    for i in range(len(actions)):
        out[unsigned(actions[i]), f.SAME_AS] = same_as[i]


@inline_kernel
def _equal(words: Array, first: int, second: int) -> bool:
    different = 0
    for word in range(WORDS):
        different |= words[unsigned(first * WORDS + word)] ^ words[unsigned(second * WORDS + word)]
    return different == 0


@allocating_kernel
def write_many(states: States, games: Array, viewers: Array, out: Array) -> None:
    mask, actions = np.empty(ACTIONS, np.int8), np.empty(ACTIONS + 2, np.int64)
    firsts, same_as = np.empty(_HASHED, np.int8), np.empty(ACTIONS, np.int8)
    table, across = np.zeros(TABLE_SIZE, np.int8), np.empty(WORDS * ROWS, np.int64)
    wholes, last = out.reshape(out.size).view(_WHOLE), len(games) - 1
    for i in range(len(games)):
        prefetch_counters(states[games[min(i + 2, last)]])
        prefetch_table(states[games[min(i + 1, last)]])
        state, rows = states[games[i]], out[i]
        write_mask(state, viewers[i], mask)
        actions[0], count = POSITION, 1
        for action in range(ACTIONS):
            actions[unsigned(count)] = action
            count += mask[action]
        _write(
            state, viewers[i], actions[:count], table, across, wholes[i], wholes[min(i + 1, last)]
        )
        _mark_equal_rows(actions[1:count], wholes[i].words, firsts, same_as, rows)
