"""Fills the columns of one row of the `moves` observation, a group at a time.

`notes` keeps what all the rows of one observation share: the unseen cards, and what each other
seat could do on a build pile of each height, which is worked out when first asked for.
"""

import numpy as np

from skipbo_env import rules
from skipbo_env.kernels.jit import inline_kernel, kernel
from skipbo_env.kernels.state import (
    CARDS,
    NO_CARD,
    SLOTS,
    Array,
    State,
    partner,
    seat_after,
    side_stock,
    unseen,
    unsigned,
)
from skipbo_env.observations import move_fields as f
from skipbo_env.observations.layout import highs
from skipbo_env.observations.reach import (
    EACH,
    LAYERS,
    Piles,
    byte,
    climb,
    count,
    heights_passed,
    held,
    how_many,
    play_out,
    raised,
    reach_percent,
    read_piles,
    run_length,
    showing,
    steps_up,
)
from skipbo_env.rules import MAX_PLAYERS, PILES, WILD

NOTES = SLOTS * (1 + MAX_PLAYERS)
FAR = 127  # more than any distance or percentage
_OWN = EACH & 0xFFFFFFFF  # the bytes of a layer that are the observer's own piles
_HIGHS = np.array(highs(f.FIELDS), np.int8)


@inline_kernel
def put(row: Array, field: int, value: int) -> None:
    row[unsigned(field)] = min(int(value), _HIGHS[unsigned(field)])


@kernel
def start_notes(state: State, viewer: int, notes: Array) -> None:
    notes[CARDS] = 0
    for card in range(CARDS):
        notes[card] = unseen(state, viewer, card)
        notes[CARDS] += notes[card]
    for place in range(SLOTS, SLOTS * (1 + state.players)):
        notes[unsigned(place)] = -1


@inline_kernel
def is_number(card: int) -> bool:
    return WILD < card < CARDS


@inline_kernel
def stock_card(state: State, seat: int) -> int:
    return int(state.stock_top[seat if state.stock_left[seat] > 0 else partner(state, seat)])


@inline_kernel
def _distance(height: int, card: int, top: int) -> int:
    """Cards to play before this one fits. None for a wild, or for a card that isn't known."""
    return steps_up(height + 1, card, top) if is_number(card) else 0


@inline_kernel
def _nearest(heights: int, card: int, top: int) -> int:
    nearest = FAR
    for build in range(PILES):
        nearest = min(nearest, _distance(byte(heights, build), card, top))
    return nearest


@kernel
def _note_threat(state: State, viewer: int, notes: Array, seat: int, height: int) -> None:
    distance = _distance(height, stock_card(state, seat), state.top)
    gaps, lacking = climb(0, read_piles(state, viewer, seat), height, state.top, distance)
    way = (1 << distance) - 1
    percent = reach_percent(
        notes, height, state.top, gaps & way, count(lacking & way), rules.HAND_SIZE
    )
    threat = percent | count(lacking & way) << 8 | run_length(lacking, state.top) << 16
    notes[SLOTS * (1 + seat) + height] = threat


@inline_kernel
def _threat(state: State, viewer: int, notes: Array, seat: int, height: int) -> int:
    """Three bytes: the seat's chance to reach its stock card, the cards it lacks, and its run."""
    place = unsigned(SLOTS * (1 + seat) + height)
    if notes[place] < 0:
        _note_threat(state, viewer, notes, seat, height)
    return int(notes[place])


@kernel
def write_others(state: State, viewer: int, notes: Array, heights: int, row: Array) -> None:
    """What the build piles offer the other seats, and the race as it was before the move."""
    rival, top = seat_after(state, viewer, 1), state.top
    best = second = cover = longest = 0
    fewest = FAR
    for build in range(PILES):
        threat = _threat(state, viewer, notes, rival, byte(heights, build))
        best, second = max(best, byte(threat, 0)), max(second, min(best, byte(threat, 0)))
        fewest, longest = min(fewest, byte(threat, 1)), max(longest, byte(threat, 2))
        cover |= heights_passed(byte(heights, build), byte(threat, 2), top)
    put(row, f.RIVAL_DISTANCE, _nearest(heights, stock_card(state, rival), top))
    put(row, f.RIVAL_GAPS, fewest)
    put(row, f.RIVAL_CHANCE, best)
    put(row, f.RIVAL_FALLBACK, second)
    put(row, f.RIVAL_COVER, count(cover))
    put(row, f.RIVAL_RUN, longest)
    put(row, f.RIVAL_HAND, state.hand_size[rival])
    leader = side_stock(state, rival)
    for place in range(2, state.players):
        seat = seat_after(state, viewer, place)
        field = f.PARTNER_CHANCE if place == state.sides else f.OTHERS_CHANCE
        for build in range(PILES):
            threat = _threat(state, viewer, notes, seat, byte(heights, build))
            put(row, field, max(row[field], byte(threat, 0)))
        if place != state.sides:
            leader = min(leader, side_stock(state, seat))
    put(row, f.STOCK_LEFT, side_stock(state, viewer) - row[f.PLAYS_STOCK])
    put(row, f.RIVAL_STOCK_LEFT, side_stock(state, rival))
    put(row, f.LEADER_STOCK_LEFT, leader)
    put(row, f.OPPONENTS, state.players - state.players // state.sides)
    put(row, f.CARDS_LEFT, state.draw_size + state.completed_size)


@inline_kernel
def _hand_size(hand: int) -> int:
    return (hand * 0x11111111111111 >> 52) & 15  # the product adds up the counts


@inline_kernel
def _cards_in(layer: int, piles: int) -> int:
    cards = 0
    for pile in range(piles):
        cards |= 1 << byte(layer, pile)
    return cards


@inline_kernel
def _in_order(upper: int, lower: int, top: int) -> int:
    """A 1 for each pile whose upper card is the lower one, or one less, or where either is wild."""
    above = upper + EACH - showing(upper, top) * top & 15 * EACH
    fitting = showing(upper ^ lower, 0) | showing(above ^ lower, 0)
    return fitting | showing(upper, WILD) | showing(lower, WILD)


@kernel
def write_holding(
    state: State, viewer: int, hand: int, piles: Piles, cards: int, target: int, row: Array
) -> None:
    """The observer's own cards, of which `cards` are discards."""
    top, in_hand, numbers = state.top, 0, (1 << CARDS) - 2
    for card in range(1, CARDS):
        in_hand |= (held(hand, card) > 0) << card
    at_hand = (in_hand | _cards_in(piles[0], 2 * PILES)) & numbers
    put(row, f.HAND_SIZE, _hand_size(hand))
    put(row, f.HAND_WILDS, held(hand, WILD))
    put(row, f.PILE_WILDS, how_many(showing(piles[0], WILD)))
    put(row, f.HAND_NUMBERS, count(in_hand))
    put(row, f.NUMBERS_AT_HAND, count(at_hand))
    put(row, f.NUMBERS_TWO_DEEP, count((at_hand | _cards_in(piles[1], 2 * PILES)) & numbers))
    put(row, f.EMPTY_PILES, how_many(showing(piles[0], NO_CARD) & _OWN))
    put(row, f.PILE_CARDS, cards)
    disorder = 0
    for layer in range(LAYERS - 2):
        upper, lower = piles[layer], piles[layer + 1]
        disorder += how_many(~(_in_order(upper, lower, top) | showing(lower, NO_CARD)) & _OWN)
    put(row, f.DISORDER, disorder)
    ladder = approach = 0
    if is_number(target):
        twice = at_hand | at_hand << top  # so that going down from the target needs no wrap
        for below in range(1, 7):
            approach += twice >> target + top - below & 1
            ladder += approach == below
    put(row, f.LADDER, ladder)
    put(row, f.APPROACH, approach)
    put(row, f.HOLDS_RIVAL_CARD, at_hand >> stock_card(state, seat_after(state, viewer, 1)) & 1)


@kernel
def write_reach(
    state: State,
    viewer: int,
    notes: Array,
    hand: int,
    piles: Piles,
    heights: int,
    targets: tuple[int, int],
    row: Array,
) -> None:
    """What the observer's cards can do, towards my stock card and towards the partner's."""
    top, (target, mates) = state.top, targets
    best, best_gaps, best_height, fewest, mate_lacks = FAR << 8, 0, 0, FAR, FAR
    tried = cover_free = cover = block_free = block = 0
    for build in range(PILES):
        height = byte(heights, build)
        if tried >> height & 1:
            continue
        tried |= 1 << height
        distance, to_mate = _distance(height, target, top), _distance(height, mates, top)
        gaps, lacking = climb(hand, piles, height, top, max(distance, to_mate))
        way = (1 << distance) - 1
        rank = count(lacking & way) << 8 | distance
        if rank < best:
            best, best_gaps, best_height = rank, gaps & way, height
        fewest = min(fewest, count(gaps & way))
        mate_lacks = min(mate_lacks, count(lacking & (1 << to_mate) - 1))
        free, run = run_length(gaps, top), run_length(lacking, top)
        cover_free |= heights_passed(height, free, top)
        cover |= heights_passed(height, run, top)
        if not row[f.ENDS_TURN]:
            lowest_free, lowest = _lowest_threats(state, viewer, notes, height, free, run)
            block_free, block = max(block_free, lowest_free), max(block, lowest)
    if target < CARDS:
        lacks, draws = best >> 8, rules.HAND_SIZE - _hand_size(hand)
        put(row, f.STOCK_DISTANCE, _nearest(heights, target, top))
        put(row, f.STOCK_GAPS, fewest)
        put(row, f.STOCK_LACKING, lacks)
        put(row, f.STOCK_FREE, fewest == 0)
        put(row, f.STOCK_IN_REACH, lacks == 0)
        put(row, f.STOCK_CHANCE, reach_percent(notes, best_height, top, best_gaps, lacks, draws))
    put(row, f.COVER_FREE, count(cover_free))
    put(row, f.COVER, count(cover))
    put(row, f.PARTNER_LACKING, 1 + mate_lacks if mates < CARDS else 0)
    if row[f.ENDS_TURN]:
        row[f.BLOCK_FREE] = row[f.BLOCK] = row[f.RIVAL_CHANCE]
        return
    put(row, f.BLOCK_FREE, block_free)
    put(row, f.BLOCK, block)
    left, spent = play_out(hand, piles, heights, top)
    stuck = _hand_size(left) - held(left, WILD)
    put(row, f.HAND_STUCK, stuck)
    put(row, f.CAN_EMPTY, stuck == 0)
    put(row, f.EMPTY_WILDS, spent if stuck == 0 else 0)


@kernel
def _lowest_threats(
    state: State, viewer: int, notes: Array, height: int, free: int, run: int
) -> tuple[int, int]:
    """The rival's lowest chance on a build pile within `free` more cards, and within `run`."""
    lowest_free = lowest = FAR
    for step in range(run + 1):
        threat = _threat(state, viewer, notes, seat_after(state, viewer, 1), height)
        lowest, height = min(lowest, byte(threat, 0)), raised(height, state.top)
        if step <= free:
            lowest_free = lowest
    return lowest_free, lowest


@kernel
def write_card(
    card: int, hand: int, tops: int, heights: int, target: int, top: int, row: Array, at: int
) -> None:
    """How soon a number is of use. `hand` and `tops` hold the other cards at hand."""
    if not is_number(card):
        return
    put(row, at + f.WAIT, _nearest(heights, card, top))
    if is_number(target):
        below = steps_up(card, target, top)
        put(row, at + f.BELOW_STOCK, below)
        put(row, at + f.ON_WAY, 0 < below <= _nearest(heights, target, top))
    put(row, at + f.COPIES, held(hand, card) + how_many(showing(tops, card)))


@kernel
def write_pile(card: int, piles: Piles, pile: int, top: int, row: Array) -> None:
    """How a card fits a discard pile, given without it."""
    under = byte(piles[0], pile)
    depth, run, upper = 0, 0, card
    for layer in range(LAYERS):
        lower = byte(piles[layer], pile)
        depth += lower != NO_CARD
        fits = WILD in (upper, lower) or steps_up(upper, lower, top) <= 1
        run += (run == layer) & (lower != NO_CARD) & fits
        upper = lower
    put(row, f.PILE_DEPTH, depth)
    put(row, f.PILE_RUN, run)
    put(row, f.ON_EMPTY, under == NO_CARD)
    put(row, f.ON_WILD, under == WILD)
    if is_number(card) and is_number(under):
        rise = steps_up(card, under, top)
        put(row, f.ON_SAME, rise == 0)
        put(row, f.ON_NEXT, rise == 1)
        put(row, f.ON_NEAR, 2 <= rise <= 3)
        put(row, f.RISE, rise)
