"""Makes each row's move in the table, and fills the fields about the observer's own cards."""

from skipbo_env._numba.columns import Column, filled, read, where, write
from skipbo_env.kernels.jit import inline_kernel, kernel
from skipbo_env.kernels.state import CARDS, NO_CARD, Array
from skipbo_env.observations import move_fields as f
from skipbo_env.observations.move_table import (
    BUILD,
    FAR,
    FILLERS,
    FREE_RUNS,
    GAPS,
    HAND,
    HEIGHTS,
    MOVED,
    NOTHING,
    PILE,
    RUNS,
    TARGETS,
    TOPS,
    build_count,
    cell,
    climb,
    copies,
    cover,
    discard_at,
    distance,
    is_number,
    least,
    missing_discards,
    nearest,
    pop,
    push,
    steps_between,
)
from skipbo_env.observations.reach import LAYERS
from skipbo_env.rules import MAX_BUILDS, MAX_DISCARDS, MAX_HAND, WILD


@kernel
def take_cards(table: Array, piles: int) -> None:
    """Take each row's moved card from the hand or from its discard pile."""
    from_hand = read(table, f.PLAYS_HAND) | read(table, f.ENDS_TURN)
    wanted = where(from_hand, read(table, MOVED), NOTHING)
    for slot in range(HAND, HAND + MAX_HAND):
        card = read(table, slot)
        write(table, slot, where(card == wanted, NO_CARD, card))
        wanted = where(card == wanted, NOTHING, wanted)
    for pile in range(piles):
        pop(table, TOPS, pile, read(table, f.PLAYS_DISCARD) & (read(table, PILE) == pile))


@kernel
def lay_cards(table: Array, top: int) -> None:
    """Lay each row's moved card on its discard pile or its build pile."""
    for pile in range(MAX_DISCARDS):
        push(
            table, pile, read(table, MOVED), read(table, f.ENDS_TURN) & (read(table, PILE) == pile)
        )
    for build in range(MAX_BUILDS):
        height = read(table, HEIGHTS + build) + (read(table, BUILD) == build)
        write(table, HEIGHTS + build, where(height == top, 0, height))


@inline_kernel
def _at_hand(table: Array, piles: int, card: Column) -> Column:
    return copies(table, HAND, MAX_HAND, card) + copies(table, TOPS, piles, card)


@inline_kernel
def _in_moved_pile(table: Array, piles: int, layer: int) -> Column:
    card = filled(NO_CARD)
    for pile in range(piles):
        card = where(read(table, PILE) == pile, discard_at(table, pile, layer), card)
    return card


@inline_kernel
def _in_order(upper: Column, lower: Column, top: int) -> Column:
    """Whether the upper card is the lower one, or one less, or either is wild."""
    return (upper == WILD) | (lower == WILD) | (steps_between(upper, lower, top) <= 1)


@kernel
def write_cards(table: Array, piles: int, top: int, target: int) -> None:
    """The moved card, and the discard pile that it joins or leaves, between the two places."""
    moved, under = read(table, MOVED), _in_moved_pile(table, piles, 0)
    targets = filled(target)
    way = nearest(table, targets, top)
    for at in (f.CARD, f.UNDER):
        card = moved if at == f.CARD else under
        known = is_number(card)
        below = where(known & is_number(targets), steps_between(card, targets, top), 0)
        write(table, at + f.WAIT, nearest(table, card, top))
        write(table, at + f.BELOW_STOCK, below)
        write(table, at + f.ON_WAY, (below > 0) & (below <= way))
        write(table, at + f.COPIES, where(known, _at_hand(table, piles, card) - (at == f.UNDER), 0))
    depth, run, upper = filled(0), filled(0), moved
    for layer in range(LAYERS):
        lower = _in_moved_pile(table, piles, layer)
        depth += lower != NO_CARD
        run += (run == layer) & (lower != NO_CARD) & _in_order(upper, lower, top)
        upper = lower
    numbers = is_number(moved) & is_number(under)
    rise = where(numbers, steps_between(moved, under, top), 0)
    write(table, f.MOVES_WILD, moved == WILD)
    write(table, f.PILE_DEPTH, depth)
    write(table, f.PILE_RUN, run)
    write(table, f.ON_EMPTY, (under == NO_CARD) & (read(table, PILE) != NOTHING))
    write(table, f.ON_WILD, under == WILD)
    write(table, f.ON_SAME, numbers & (rise == 0))
    write(table, f.ON_NEXT, rise == 1)
    write(table, f.ON_NEAR, (rise == 2) | (rise == 3))
    write(table, f.RISE, rise)


@kernel
def write_holding(table: Array, piles: int, top: int, discards: int, rival_card: int) -> None:
    """The observer's own cards, of which `discards` were in its piles before the move."""
    in_hand = at_hand = two_deep = disorder = ladder = approach = filled(0)
    for number in range(1, top + 1):
        held = copies(table, HAND, MAX_HAND, filled(number))
        shown = held + copies(table, TOPS, piles, filled(number))
        in_hand, at_hand = in_hand + (held > 0), at_hand + (shown > 0)
        for pile in range(piles):
            shown += discard_at(table, pile, 1) == number
        two_deep += shown > 0
    for layer in range(LAYERS - 2):
        for pile in range(MAX_DISCARDS):
            upper = discard_at(table, pile, layer)
            lower = discard_at(table, pile, layer + 1)
            disorder += (lower != NO_CARD) & (_in_order(upper, lower, top) == 0)
    target = read(table, TARGETS)
    for below in range(1, min(7, top)):
        number = target - below + where(target <= below, top, 0)
        approach += is_number(target) & (_at_hand(table, piles, number) > 0)
        ladder += approach == below
    own_pile = (read(table, PILE) != NOTHING) & (read(table, PILE) < MAX_DISCARDS)
    change = where(own_pile, read(table, f.ENDS_TURN) - read(table, f.PLAYS_DISCARD), 0)
    rivals = filled(rival_card)
    write(table, f.HAND_SIZE, MAX_HAND - copies(table, HAND, MAX_HAND, filled(NO_CARD)))
    write(table, f.HAND_WILDS, copies(table, HAND, MAX_HAND, filled(WILD)))
    write(table, f.PILE_WILDS, copies(table, TOPS, piles, filled(WILD)))
    write(table, f.HAND_NUMBERS, in_hand)
    write(table, f.NUMBERS_AT_HAND, at_hand)
    write(table, f.NUMBERS_TWO_DEEP, two_deep)
    write(
        table,
        f.EMPTY_PILES,
        copies(table, TOPS, MAX_DISCARDS, filled(NO_CARD)) - missing_discards(table),
    )
    write(table, f.PILE_CARDS, change + min(discards, FAR - 1))
    write(table, f.DISORDER, disorder)
    write(table, f.LADDER, ladder)
    write(table, f.APPROACH, approach)
    write(table, f.HOLDS_RIVAL_CARD, is_number(rivals) & (_at_hand(table, piles, rivals) > 0))


@inline_kernel
def _nearest_build(table: Array, top: int) -> int:
    """The build pile that is nearest to my stock card in the first row."""
    best = FAR * MAX_BUILDS
    for build in range(build_count(table)):
        steps = cell(table, TARGETS, 0) - 1 - cell(table, HEIGHTS + build, 0)
        best = min(best, (steps + top * (steps < 0)) * MAX_BUILDS + build)
    return best % MAX_BUILDS


@kernel
def write_reach(table: Array, piles: int, top: int) -> None:
    """What the observer's cards can do, towards my stock card and towards the partner's.

    GAPS and FILLERS describe the build pile on which the fewest cards are lacking.
    """
    target, mates = read(table, TARGETS), read(table, TARGETS + 1)
    best_lacks = best_way = fewest = mate_lacks = filled(FAR)
    likeliest = _nearest_build(table, top)  # once it is known, the other climbs end sooner
    for turn in range(MAX_BUILDS):
        build = (likeliest + turn) % MAX_BUILDS
        if build >= build_count(table):
            continue
        write(table, f.STOCK_LACKING, best_lacks)
        write(table, f.STOCK_GAPS, fewest)
        gaps, fillers, lacks, other_lacks = climb(table, piles, top, build)
        way = distance(read(table, HEIGHTS + build), target, top)
        better = (lacks < best_lacks) | ((lacks == best_lacks) & (way < best_way))
        best_lacks, best_way = where(better, lacks, best_lacks), where(better, way, best_way)
        write(table, GAPS, where(better, gaps, read(table, GAPS)))
        write(table, FILLERS, where(better, fillers, read(table, FILLERS)))
        fewest, mate_lacks = least(fewest, gaps), least(mate_lacks, other_lacks)
    write(table, f.STOCK_DISTANCE, nearest(table, target, top))
    write(table, f.STOCK_GAPS, fewest)
    write(table, f.STOCK_LACKING, best_lacks)
    write(table, f.STOCK_FREE, (target < CARDS) & (fewest == 0))
    write(table, f.STOCK_IN_REACH, (target < CARDS) & (best_lacks == 0))
    write(table, f.COVER_FREE, cover(table, FREE_RUNS, top))
    write(table, f.COVER, cover(table, RUNS, top))
    write(table, f.PARTNER_LACKING, where(mates < CARDS, mate_lacks + 1, 0))
