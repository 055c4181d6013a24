"""The table in which the `moves` observation tries many moves at once, each in a row.

Its first columns are the observation's own fields. The rest hold the cards in each row's position.
"""

import numpy as np

from skipbo_env._numba.columns import ROWS, Column, filled, in_any_row, look_up, read, where, write
from skipbo_env.kernels.jit import inline_kernel, kernel
from skipbo_env.kernels.state import CARDS, NO_CARD, Array, State, unsigned
from skipbo_env.observations.layout import Numbering
from skipbo_env.observations.move_fields import FIELDS, STOCK_GAPS, STOCK_LACKING
from skipbo_env.observations.reach import LAYERS, Piles, byte, listed
from skipbo_env.rules import MAX_BUILDS, MAX_DISCARDS, MAX_HAND, MAX_PLAYERS, WILD

NOTHING = -1  # equal to no card, and to no pile
_SHOWS_NUMBER = 2  # a pile's worth in a climb, where a wild on top is worth 1
FAR = 127  # more than any distance or percentage

# All rows share each discard pile's cards, for `look_up`: from 0 as they lie, and from _COVERED as
# they lie under a new card, which pushes the deepest out of sight. A row has its own top card, and
# its own place in that list.
_COVERED, _BOTH = 8, 2 * MAX_DISCARDS  # the player's piles, and the partner's
_PLACES = _BOTH  # from a pile's column in TOPS or _CLIMBED to that of its place

_columns = Numbering(len(FIELDS))
HAND = _columns(MAX_HAND)
_CARDS = _columns(_BOTH)
TOPS = _columns(2 * _BOTH)
_CLIMBED = _columns(2 * _BOTH)  # the copy of TOPS that a climb uses up
HEIGHTS = _columns(MAX_BUILDS)
TARGETS = _columns(2)  # my stock card, and the partner's
MOVED = _columns(1)  # the card of the row's move
PILE = _columns(1)  # the discard pile that it leaves or joins, or NOTHING
BUILD = _columns(1)  # the build pile that it joins, or NOTHING
FREE_RUNS = _columns(MAX_BUILDS)  # this and the next three come from `climb`
RUNS = _columns(MAX_BUILDS)
GAPS = _columns(1)
FILLERS = _columns(1)
UNSEEN = _columns(1)  # for `look_up`, by card
CHANCES = _columns(MAX_PLAYERS)  # for `look_up`, by height: one for each seat after the viewer
RIVAL_LACKS = _columns(1)  # likewise
RIVAL_RUNS = _columns(1)
_SIZES = _columns(1)  # the rules' build piles, discard piles and hand, in its first rows
TABLE_SIZE = _columns.count * ROWS

ROW_NUMBERS = np.arange(ROWS, dtype=np.int8)
_LISTED_LAYERS = np.full(ROWS, NOTHING, np.int8)
_LISTED_LAYERS[:LAYERS] = range(LAYERS)
_LISTED_LAYERS[_COVERED + 1 : _COVERED + LAYERS] = range(LAYERS - 1)


@inline_kernel
def place(column: int, row: int) -> int:
    return unsigned(column * ROWS + row)  # type: ignore[return-value]


@inline_kernel
def cell(table: Array, column: int, row: int) -> int:
    return int(np.int64(table[place(column, row)]))


@inline_kernel
def note_sizes(state: State, table: Array) -> None:
    table[place(_SIZES, 0)], table[place(_SIZES, 1)] = state.build_piles, state.discard_piles
    table[place(_SIZES, 2)] = state.full_hand


@inline_kernel
def build_count(table: Array) -> int:
    return min(cell(table, _SIZES, 0), MAX_BUILDS)


@inline_kernel
def missing_discards(table: Array) -> int:
    return MAX_DISCARDS - cell(table, _SIZES, 1)


@inline_kernel
def full_hand(table: Array) -> int:
    return cell(table, _SIZES, 2)


@inline_kernel
def playable_piles(state: State) -> int:
    """A player's own discard piles, and the partner's."""
    return MAX_DISCARDS if state.sides == state.players else 2 * MAX_DISCARDS


@kernel
def lay_out(table: Array, hand: int, piles: Piles, count: int) -> None:
    """Give every row this hand, and these `count` discard piles."""
    in_hand = listed(hand)
    for slot in range(MAX_HAND):
        write(table, HAND + slot, filled(byte(in_hand, slot)))
    for pile in range(count):
        cards = filled(NO_CARD)
        for layer in range(LAYERS):
            cards = where(read(_LISTED_LAYERS, 0) == layer, byte(piles[layer], pile), cards)
        write(table, _CARDS + pile, cards)
        write(table, TOPS + pile, filled(byte(piles[0], pile)))
        write(table, TOPS + _PLACES + pile, filled(0))


@inline_kernel
def buried(table: Array, tops: int, pile: int, layer: int) -> Column:
    """The card of a pile with `layer` others on top of it, from one up."""
    return look_up(read(table, _CARDS + pile), read(table, tops + _PLACES + pile) + layer)


@inline_kernel
def discard_at(table: Array, pile: int, layer: int) -> Column:
    return buried(table, TOPS, pile, layer) if layer else read(table, TOPS + pile)


@inline_kernel
def copies(table: Array, first: int, count: int, card: Column) -> Column:
    """How many of `count` columns show the card."""
    found = filled(0)
    for column in range(first, first + count):
        found += read(table, column) == card
    return found


@inline_kernel
def is_number(card: Column) -> Column:
    return (card > WILD) & (card < CARDS)


@inline_kernel
def least(one: Column, other: Column) -> Column:
    return where(one < other, one, other)


@inline_kernel
def most(one: Column, other: Column) -> Column:
    return where(one > other, one, other)


@inline_kernel
def steps_between(low: Column, high: Column, top: int) -> Column:
    """From one number up to another. After the top a build pile starts again, so numbers wrap."""
    return high - low + where(high < low, top, 0)


@inline_kernel
def distance(height: Column, card: Column, top: int) -> Column:
    """Cards to play before this one fits. None for a wild, or for a card that isn't known."""
    return where(is_number(card), steps_between(height + 1, card, top), 0)


@inline_kernel
def nearest(table: Array, card: Column, top: int) -> Column:
    steps = filled(FAR)
    for build in range(build_count(table)):
        steps = least(steps, distance(read(table, HEIGHTS + build), card, top))
    return steps


@kernel
def cover(table: Array, runs: int, top: int) -> Column:
    """How many heights the build piles could stop at, each within its one of the `runs`.

    Each pile counts the heights from its own up to the next pile's. Of equal piles the last does.
    """
    heights = filled(0)
    for build in range(build_count(table)):
        height, reach, room = read(table, HEIGHTS + build), filled(0), filled(top)
        for other in range(build_count(table)):
            behind = steps_between(read(table, HEIGHTS + other), height, top)
            reach = most(reach, read(table, runs + other) - behind)
            room = least(room, where((behind == 0) & (other > build), 0, top - behind))
        heights += least(reach + 1, room)
    return heights


@inline_kernel
def pop(table: Array, tops: int, pile: int, chosen: Column) -> None:
    """Take a pile's top card in the chosen rows."""
    top = where(chosen, buried(table, tops, pile, 1), read(table, tops + pile))
    write(table, tops + _PLACES + pile, read(table, tops + _PLACES + pile) + chosen)
    write(table, tops + pile, top)


@inline_kernel
def push(table: Array, pile: int, card: Column, chosen: Column) -> None:
    """Lay a card on a pile that is as it was laid out, in the chosen rows."""
    write(table, TOPS + pile, where(chosen, card, read(table, TOPS + pile)))
    write(table, TOPS + _PLACES + pile, where(chosen, _COVERED, read(table, TOPS + _PLACES + pile)))


@inline_kernel
def _take_discard(table: Array, piles: int, number: Column, top: int) -> tuple[Column, Column]:
    """Play a number from a discard pile or the hand, or else a wild from a discard pile.

    Among piles that show the number, one that uncovers the next comes first. Returns where the
    number is missing, and where that wild is too.
    """
    following = where(number == top, 1, number + 1)
    best, best_pile = filled(0), filled(NOTHING)
    for pile in range(piles):
        card, under = read(table, _CLIMBED + pile), buried(table, _CLIMBED, pile, 1)
        worth = where(card == number, _SHOWS_NUMBER + (under == following), card == WILD)
        best, best_pile = most(best, worth), where(worth > best, pile, best_pile)
    spared = (best < _SHOWS_NUMBER) & (copies(table, HAND, MAX_HAND, number) > 0)
    best_pile = where(spared, NOTHING, best_pile)
    for pile in range(piles):
        pop(table, _CLIMBED, pile, best_pile == pile)
    gap = (best < _SHOWS_NUMBER) & (spared == 0)
    return gap, gap & (best == 0)


@kernel
def climb(table: Array, piles: int, top: int, build: int) -> tuple[Column, ...]:
    """Go up a build pile to both TARGETS, and on for as long as the cards last.

    A gap is a step whose number is not at hand, and it is lacking if the wilds are spent. A discard
    goes before a hand card: it uncovers another. This writes the cards that can be played before
    the first gap to FREE_RUNS, and before the first that is lacking to RUNS. It returns the gaps on
    the way to the first target, the unseen cards that would fill them, and what is lacking to each.
    The count to the first may stop short once it has passed STOCK_LACKING and reached STOCK_GAPS.
    """
    for pile in range(piles):
        write(table, _CLIMBED + pile, read(table, TOPS + pile))
        write(table, _CLIMBED + _PLACES + pile, read(table, TOPS + _PLACES + pile))
    height, wilds = read(table, HEIGHTS + build), copies(table, HAND, MAX_HAND, filled(WILD))
    way = distance(height, read(table, TARGETS), top)
    other_way = distance(height, read(table, TARGETS + 1), top)
    gaps = fillers = lacks = other_lacks = free = run = filled(0)
    for step in range(top - 1):
        may_be_best = (lacks <= read(table, STOCK_LACKING)) | (gaps < read(table, STOCK_GAPS))
        if not in_any_row((step < way) & may_be_best | (step < other_way) | (run == step)):
            break
        if piles == MAX_DISCARDS:  # it runs faster with a constant
            gap, needs_wild = _take_discard(table, MAX_DISCARDS, height + 1, top)
        else:
            gap, needs_wild = _take_discard(table, _BOTH, height + 1, top)
        wilds -= needs_wild
        lacking, on_way = needs_wild & (wilds < 0), gap & (step < way)
        fillers += where(on_way, look_up(read(table, UNSEEN), height + 1), 0)
        gaps, lacks = gaps + on_way, lacks + (lacking & (step < way))
        other_lacks += lacking & (step < other_way)
        free += (free == step) & (gap == 0)
        run += (run == step) & (lacking == 0)
        height = where(height + 1 == top, 0, height + 1)
    write(table, FREE_RUNS + build, free)
    write(table, RUNS + build, run)
    return gaps, fillers, lacks, other_lacks
