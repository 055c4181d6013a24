"""The fields of the `moves` observation that estimate who reaches their stock card."""

import numpy as np

from skipbo_env._numba.columns import Column, filled, in_any_row, look_up, read, where, write
from skipbo_env.kernels.jit import inline_kernel, kernel
from skipbo_env.kernels.reach import stock_card
from skipbo_env.kernels.state import CARDS, NO_CARD, Array, State, seat_after, side_stock, unseen
from skipbo_env.observations import move_fields as f
from skipbo_env.observations.move_table import (
    CHANCES,
    FAR,
    FILLERS,
    FREE_RUNS,
    GAPS,
    HEIGHTS,
    RIVAL_LACKS,
    RIVAL_RUNS,
    ROW_NUMBERS,
    RUNS,
    TARGETS,
    UNSEEN,
    build_count,
    cell,
    climb,
    cover,
    full_hand,
    lay_out,
    least,
    most,
    nearest,
    place,
    playable_piles,
)
from skipbo_env.observations.reach import read_piles
from skipbo_env.rules import MAX_HAND, WILD

_FEW_DRAWS = 2  # enough for most positions, and much less work than a whole hand

Way = tuple[int, float, float, float, int]  # what is lacking, gaps, fillers, wilds and draws


@inline_kernel
def _fills_one(useful: float, draws: int, most_draws: int) -> float:
    """The chance of a useful card among so many, which are at least one."""
    missed = other = 1.0 - useful
    missed *= other if (most_draws > 1) & (draws > 1) else 1.0
    missed *= other if (most_draws > 2) & (draws > 2) else 1.0
    missed *= other if (most_draws > 3) & (draws > 3) else 1.0
    missed *= other if (most_draws > 4) & (draws > 4) else 1.0
    return 1.0 - missed


@inline_kernel
def _fills_next(found: int, way: Way, hidden: int, most_draws: int) -> float:
    """The chance of filling one more gap, or 1 if no more are lacking."""
    lacking, gaps, fillers, wilds, draws = way
    useful = (wilds + (fillers * (gaps - found) / gaps if found else fillers)) / hidden
    fills = _fills_one(useful, draws - found, most_draws - found)
    return fills if (found < most_draws) & (found < lacking) else 1.0


@inline_kernel
def _write_chances(table: Array, rows: int, hidden: int, most_draws: int) -> None:
    """It takes eight rows at a time only if it has no inner loop, so those are written out."""
    wilds, full = float(cell(table, UNSEEN, WILD)), full_hand(table)
    for row in range((rows + 7) & -8):
        lacking, gaps = cell(table, f.STOCK_LACKING, row), float(cell(table, GAPS, row))
        draws = full - cell(table, f.HAND_SIZE, row)
        way = lacking, gaps, float(np.uint8(table[place(FILLERS, row)])), wilds, draws
        chance = 100.0 * _fills_next(0, way, hidden, most_draws)
        chance *= _fills_next(1, way, hidden, most_draws)
        chance *= _fills_next(2, way, hidden, most_draws)
        chance *= _fills_next(3, way, hidden, most_draws)
        chance *= _fills_next(4, way, hidden, most_draws)
        hopeless = (lacking > draws) | ((lacking > 0) & (hidden == 0))
        table[place(f.STOCK_CHANCE, row)] = np.int32((0.0 if hopeless else chance) + 0.5)


@kernel
def write_chances(table: Array, rows: int, hidden: int) -> None:
    """STOCK_CHANCE: in percent, that a new hand's draws fill the STOCK_LACKING of the GAPS.

    `hidden` counts all unseen cards, and FILLERS those of them that have a gap's number.
    """
    if in_any_row(read(table, f.HAND_SIZE) < full_hand(table) - _FEW_DRAWS):
        _write_chances(table, rows, hidden, MAX_HAND)
    else:
        _write_chances(table, rows, hidden, _FEW_DRAWS)


@kernel
def note_other_seats(state: State, viewer: int, table: Array) -> int:
    """Fill UNSEEN, and what the other seats could do from each height. Count the unseen cards."""
    hidden, rows, piles = 0, read(ROW_NUMBERS, 0), playable_piles(state)
    for card in range(CARDS):
        table[place(UNSEEN, card)] = count = unseen(state, viewer, card)
        hidden += count
    write(table, HEIGHTS, where(rows < state.top, rows, 0))
    write(table, TARGETS + 1, filled(NO_CARD))
    write(table, f.HAND_SIZE, filled(0))
    for steps in range(state.players - 1, 0, -1):
        seat = seat_after(state, viewer, steps)
        lay_out(table, 0, read_piles(state, viewer, seat), piles)
        write(table, TARGETS, filled(stock_card(state, seat)))
        write(table, f.STOCK_LACKING, filled(FAR))
        gaps, fillers, lacks, _ = climb(table, piles, state.top, 0)
        write(table, GAPS, gaps)
        write(table, FILLERS, fillers)
        write(table, f.STOCK_LACKING, lacks)
        write_chances(table, state.top, hidden)
        write(table, CHANCES + steps, read(table, f.STOCK_CHANCE))
    write(table, RIVAL_LACKS, read(table, f.STOCK_LACKING))  # the rival came last
    write(table, RIVAL_RUNS, read(table, RUNS))
    return hidden


@inline_kernel
def _lowest_chances(table: Array, build: int, top: int) -> tuple[Column, Column]:
    """The rival's lowest chance that the turn can leave on a pile: without a wild, and with."""
    height, goes_on, step = read(table, HEIGHTS + build), read(table, f.ENDS_TURN) == 0, 0
    lowest_free = lowest = filled(FAR)
    while in_any_row(goes_on):
        lowest = least(lowest, where(goes_on, look_up(read(table, CHANCES + 1), height), FAR))
        lowest_free = where(step <= read(table, FREE_RUNS + build), lowest, lowest_free)
        goes_on &= step < read(table, RUNS + build)
        height, step = where(height + 1 == top, 0, height + 1), step + 1
    return lowest_free, lowest


@kernel
def write_rival(table: Array, top: int, card: int) -> None:
    """What the build piles offer the rival, whose stock shows `card`, and could be made to."""
    best = second = longest = block_free = block = filled(0)
    fewest = filled(FAR)
    for build in range(build_count(table)):
        lowest_free, lowest = _lowest_chances(table, build, top)
        block_free, block = most(block_free, lowest_free), most(block, lowest)
        height = read(table, HEIGHTS + build)
        chance = look_up(read(table, CHANCES + 1), height)
        run = look_up(read(table, RIVAL_RUNS), height)
        best, second = most(best, chance), most(second, least(best, chance))
        fewest = least(fewest, look_up(read(table, RIVAL_LACKS), height))
        longest = most(longest, run)
        write(table, RUNS + build, run)  # the observer's own has had its last use
    write(table, f.RIVAL_DISTANCE, nearest(table, filled(card), top))
    write(table, f.RIVAL_GAPS, fewest)
    write(table, f.RIVAL_CHANCE, best)
    write(table, f.RIVAL_FALLBACK, second)
    write(table, f.RIVAL_COVER, cover(table, RUNS, top))
    write(table, f.RIVAL_RUN, longest)
    write(table, f.BLOCK_FREE, where(read(table, f.ENDS_TURN), best, block_free))
    write(table, f.BLOCK, where(read(table, f.ENDS_TURN), best, block))


@kernel
def write_race(state: State, viewer: int, table: Array) -> None:
    """The later seats' chances, and the race as it was before the move."""
    rival = seat_after(state, viewer, 1)
    leader = side_stock(state, rival)
    write(table, f.OTHERS_CHANCE, filled(0))
    write(table, f.PARTNER_CHANCE, filled(0))
    for steps in range(2, state.players):
        field = f.PARTNER_CHANCE if steps == state.sides else f.OTHERS_CHANCE
        for build in range(build_count(table)):
            chance = look_up(read(table, CHANCES + steps), read(table, HEIGHTS + build))
            write(table, field, most(read(table, field), chance))
        if steps != state.sides:
            leader = min(leader, side_stock(state, seat_after(state, viewer, steps)))
    write(table, f.RIVAL_HAND, filled(state.hand_size[rival]))
    write(table, f.STOCK_LEFT, min(side_stock(state, viewer), FAR) - read(table, f.PLAYS_STOCK))
    write(table, f.RIVAL_STOCK_LEFT, filled(min(side_stock(state, rival), FAR)))
    write(table, f.LEADER_STOCK_LEFT, filled(min(leader, FAR)))
    write(table, f.OPPONENTS, filled(state.players - state.players // state.sides))
    write(table, f.CARDS_LEFT, filled(min(state.draw_size + state.completed_size, FAR)))
