"""`planes`, regrouped by number and by move, so that weights can be shared between them.

Every input is a count or a card that `planes` holds. Nothing here looks ahead or estimates. Trained
weights depend on each value, so a change needs a new kind of weights.
"""

from typing import NamedTuple

import numpy as np

from skipbo_env import SkipBoError
from skipbo_env.kernels import actions
from skipbo_env.kernels.actions import ACTIONS, FIRST_DISCARD, PASS
from skipbo_env.kernels.jit import inline_kernel, kernel
from skipbo_env.kernels.state import CARDS, NO_CARD, Array
from skipbo_env.observations import planes
from skipbo_env.rules import MAX_BUILDS, MAX_DISCARDS, MAX_HAND, MAX_PLAYERS, WILD

TAPS = 13  # the distances between two numbers, going round
_SHAPES = [planes.space(seats).shape for seats in range(2, MAX_PLAYERS + 1)]

# Whose piles: the own, the next opponent's, the partner's, and all other opponents' together.
OWN, NEXT, PARTNER, OTHERS = range(4)
# For each of those and each number: is it the stock card, and how many piles have it on top, one
# deep, two deep, deeper, and on top of the number after it.
_STOCK, _ON_TOP, _DEEPER, _IN_ORDER, _PER_OWNER = 0, 1, 4, 5, 6
_HELD, _NEEDED, _UNSEEN, _DOUBLED, _NEXT_IN_ORDER, NUMBER_INPUTS = 24, 26, 28, 29, 30, 31
OWN_STOCK = OWN * _PER_OWNER + _STOCK

# The table's inputs begin with the wild's, which has no place in the cycle.
_WILDS, _HAND_SIZE, _SEATS, _PER_SEAT, _SUPPLY, TABLE_INPUTS = 31, 33, 38, 5, 58, 60

# A move: its source, or whether it is a wild or a pass; the step from its number to the card under
# it, and from that card to the next; the pile's depth; and the hand.
_IS_WILD, _STEP, _NEXT_STEP, _DEPTH, _IN_PILE, _HAND, MOVE_INPUTS = 6, 7, 22, 28, 32, 33, 36


class Moves(NamedTuple):
    """Distinct moves of one kind, from all the games."""

    places: Array
    """Each move's place among the games' actions: `game * 105 + action`."""
    numbers: Array
    """Its number and the card under it, as `game * top + number - 1`; else `games * top`."""
    inputs: Array


class PlaneInputs(NamedTuple):
    numbers: Array
    """By game, number and input."""
    table: Array
    plays: Moves
    endings: Moves
    """Discards, and the pass."""
    same_as: Array
    """By game and action: the first legal action that does the same. Only that one is listed."""


def split_by_top(observations: Array, masks: Array | None) -> list[Array]:
    """The rows of the games whose build piles end at 12, and at 13. An empty set is left out."""
    _check_shapes(observations, masks)
    is_13 = observations[:, planes.TOP_IS_13] != 0
    return [rows for rows in map(np.flatnonzero, (~is_13, is_13)) if len(rows)]


def arrange(observations: Array, masks: Array | None) -> PlaneInputs:
    """One set of `split_by_top`'s rows. With no masks, legal moves are read from them."""
    observations, count = np.ascontiguousarray(observations, np.int8), len(observations)
    top = 13 if observations[:, planes.TOP_IS_13].any() else 12
    numbers = np.zeros((count, top, NUMBER_INPUTS), np.float32)
    table = np.zeros((count, TABLE_INPUTS), np.float32)
    _describe_tables(observations, numbers, table)
    legal = np.ones((count, ACTIONS), bool) if masks is None else np.ascontiguousarray(masks, bool)
    same_as = np.empty((count, ACTIONS), np.int8)
    plays, endings = (
        Moves(np.empty(n, np.int64), np.empty((n, 2), np.int64), np.zeros((n, MOVE_INPUTS), "f4"))
        for n in _find_distinct(observations, legal, masks is None, same_as)
    )
    _describe_moves(observations, same_as, top, 0, FIRST_DISCARD, *plays)
    _describe_moves(observations, same_as, top, FIRST_DISCARD, ACTIONS, *endings)
    return PlaneInputs(numbers, table, plays, endings, same_as)


def _check_shapes(observations: Array, masks: Array | None) -> None:
    """The kernels check no bounds."""
    if observations.shape[1:] not in _SHAPES:
        raise SkipBoError(
            f"expected rows of the planes observation, not shape {observations.shape}"
        )
    if masks is not None and masks.shape != (len(observations), ACTIONS):
        raise SkipBoError(
            f"expected a mask of {ACTIONS} actions for each of {len(observations)} observations, "
            f"not shape {masks.shape}"
        )


def taps(top: int) -> Array:
    """By two numbers: which of a layer's TAPS weights leads from the first to the second."""
    source, target = np.indices((top, top))
    steps: Array = (target - source) % top
    steps[steps > 6] += TAPS - top  # so that one step back is the same tap with every deck
    return steps


@inline_kernel
def _one_hot(row: Array, at: int, size: int) -> int:
    """Which of some entries is set, or NO_CARD."""
    found = NO_CARD
    for index in range(size):
        found = index if row[np.uintp(at + index)] else found
    return found


@inline_kernel
def _top(row: Array) -> int:
    return 13 if row[planes.TOP_IS_13] else 12


@inline_kernel
def _seat_at(place: int) -> int:
    return planes.TABLE_SIZE + place * planes.SEAT_SIZE


@inline_kernel
def _pile_at(place: int, pile: int) -> int:
    return _seat_at(place) + planes.PILE_CARDS + pile * planes.PILE_SIZE


@inline_kernel
def _pile_card(row: Array, place: int, pile: int, under: int) -> int:
    return _one_hot(row, _pile_at(place, pile) + planes.TOP_CARDS + under * CARDS, CARDS)


@inline_kernel
def _height(row: Array, build: int) -> int:
    """NO_CARD for a pile that the rules leave out."""
    return _one_hot(row, planes.BUILDS + build * planes.HEIGHTS, planes.HEIGHTS)


@inline_kernel
def _needed(row: Array, build: int) -> int:
    return min(_height(row, build) + 1, _top(row))


@inline_kernel
def _partner(row: Array) -> int:
    """The partner's place after the observer, or 0."""
    for place in range(1, (len(row) - planes.TABLE_SIZE) // planes.SEAT_SIZE):
        if row[_seat_at(place) + planes.OWN_SIDE]:
            return place
    return 0


@inline_kernel
def _add(numbers: Array, table: Array, card: int, at: int, amount: float) -> None:
    if card == WILD:
        table[at] += amount
    elif card <= len(numbers):
        numbers[card - 1, at] += amount


@inline_kernel
def _describe_seat(row: Array, place: int, owner: int, numbers: Array, table: Array) -> None:
    seat, at, top, depths = _seat_at(place), owner * _PER_OWNER, _top(row), 0
    _add(numbers, table, _one_hot(row, seat + planes.STOCK_TOP, CARDS), at + _STOCK, 1.0)
    for pile in range(MAX_DISCARDS):
        above, depth = NO_CARD, row[seat + planes.DEPTHS + pile]
        for under in range(min(depth, 3)):
            card = _pile_card(row, place, pile, under)
            _add(numbers, table, card, at + _ON_TOP + under, 1.0)
            if under > 0 and WILD < above < CARDS:
                if card in (WILD, above % top + 1) and (under == 1 or owner == OWN):
                    _add(
                        numbers, table, above, at + _IN_ORDER if under == 1 else _NEXT_IN_ORDER, 1.0
                    )
                elif card == above and under == 1 and owner == OWN:
                    _add(numbers, table, above, _DOUBLED, 1.0)
            above = card
        for card in range(top + 1 if depth > 3 else 0):
            _add(numbers, table, card, at + _DEEPER, row[_pile_at(place, pile) + card] / 3)
        depths += depth
    left, at = row[seat + planes.STOCK_LEFT], _SEATS + owner * _PER_SEAT
    table[at] = max(table[at], 1 - left / 30)  # of several opponents, the one furthest on
    table[at + 1] = max(table[at + 1], 2 / (1 + max(left, 0)))
    table[at + 2] = max(table[at + 2], row[seat + planes.TOTAL] / 100)
    table[at + 3] += row[seat + planes.HELD] / MAX_HAND
    table[at + 4] += depths / 20


@kernel
def _describe_tables(observations: Array, all_numbers: Array, tables: Array) -> None:
    for game in range(len(observations)):
        row, numbers, table = observations[game], all_numbers[game], tables[game]
        for place in range((len(row) - planes.TABLE_SIZE) // planes.SEAT_SIZE):
            if row[_seat_at(place) + planes.PRESENT]:
                own_side = row[_seat_at(place) + planes.OWN_SIDE]
                owner = place if place <= NEXT else PARTNER if own_side else OTHERS
                _describe_seat(row, place, owner, numbers, table)
        for card in range(_top(row) + 1):
            _add(numbers, table, card, _HELD, 1.0 * (row[planes.HAND + card] > 0))
            _add(numbers, table, card, _HELD + 1, 1.0 * (row[planes.HAND + card] > 1))
            _add(numbers, table, card, _UNSEEN, row[planes.UNSEEN + card] / 12)
        for build in range(MAX_BUILDS):
            if _height(row, build) == NO_CARD:
                continue
            needed = _needed(row, build) - 1
            numbers[needed, _NEEDED + 1] += numbers[needed, _NEEDED]
            numbers[needed, _NEEDED] = 1
        table[_WILDS] = row[planes.HAND + WILD] > 2
        for pile in range(MAX_DISCARDS):
            table[_WILDS + 1] += (row[_seat_at(0) + planes.DEPTHS + pile] == 0) / 2
        table[_HAND_SIZE + max(0, min(row[_seat_at(0) + planes.HELD] - 1, MAX_HAND - 1))] = 1
        table[_SUPPLY], table[_SUPPLY + 1] = row[planes.DRAW] / 100, row[planes.COMPLETED] / 100


@inline_kernel
def _source_pile(row: Array, source: int) -> tuple[int, int]:
    """The place of the seat that a play takes from, and its discard pile or -1."""
    if source >= actions.PARTNER_STOCK:
        return _partner(row), source - actions.PARTNER_DISCARDS
    return 0, max(source - actions.DISCARDS, -1)


@inline_kernel
def _played_card(row: Array, source: int, needed: int) -> int:
    if source in (actions.HAND, actions.HAND_WILD):
        card = needed if source == actions.HAND else WILD
        return card if row[planes.HAND + card] else NO_CARD
    place, pile = _source_pile(row, source)
    if place == 0 and source >= actions.PARTNER_STOCK:
        return NO_CARD
    if pile < 0:
        return _one_hot(row, _seat_at(place) + planes.STOCK_TOP, CARDS)
    return _pile_card(row, place, pile, 0)


@inline_kernel
def _is_legal(row: Array, action: int) -> bool:
    if action == PASS:
        return bool(row[_seat_at(0) + planes.HELD] == 0)
    if action >= FIRST_DISCARD:
        return bool(row[planes.HAND + actions.split_discard(action)[0]] > 0)
    needed = _needed(row, action & 3)
    return actions.fits(_played_card(row, action >> 2, needed), needed - 1)


@inline_kernel
def _alike(row: Array, action: int, other: int) -> bool:
    """Of two moves of one card: whether their piles are equally high, or both empty."""
    if action < FIRST_DISCARD:
        return _needed(row, action & 3) == _needed(row, other & 3)
    depths = _seat_at(0) + planes.DEPTHS
    return bool(row[depths + (action & 3)] == 0 and row[depths + (other & 3)] == 0)


@kernel
def _find_distinct(
    observations: Array, masks: Array, check: bool, same_as: Array
) -> tuple[int, int]:
    """Write -1 for an illegal action. Return how many distinct plays and endings there are."""
    plays = endings = 0
    for game in range(len(observations)):
        row, same = observations[game], same_as[game]
        for action in range(ACTIONS):
            first = -1
            if masks[game, action] and (not check or _is_legal(row, action)):
                first = action & ~3
                while first < action and not (same[first] >= 0 and _alike(row, action, first)):
                    first += 1
                plays += first == action < FIRST_DISCARD
                endings += first == action >= FIRST_DISCARD
            same[action] = first
    return plays, endings


@inline_kernel
def _step(top: int, card: int, under: int) -> int:
    """How far `under` comes after a card: below 13, or 13 if either is a wild, or 14 for none."""
    if under >= CARDS or card >= CARDS:
        return 14
    if WILD in (card, under):
        return 13
    step = under - card + top * (under < card)
    return step + (13 - top) * (step > 6)


@inline_kernel
def _describe_pile(row: Array, place: int, pile: int, skip: int, number: int, out: Array) -> int:
    """The pile as it is under the moved card. Return the card directly under it."""
    under, below = _pile_card(row, place, pile, skip), _pile_card(row, place, pile, skip + 1)
    depth = row[_seat_at(place) + planes.DEPTHS + pile] - skip
    out[_STEP + _step(_top(row), number, under)] = 1
    step = _step(_top(row), under, below)
    out[_NEXT_STEP + (min(step, 3) if step < 13 else step - 9)] = 1
    out[_DEPTH], out[_DEPTH + 1], out[_DEPTH + 2] = depth > 1, depth > 2, depth > 4
    out[_DEPTH + 3] = min(depth, 16) / 8
    for field in range(4 if number < CARDS else 0):  # how often the number lies in the pile already
        out[_IN_PILE] += row[_pile_at(place, pile) + field * CARDS + number] / 2
    return under


@kernel
def _describe_moves(
    observations: Array,
    same_as: Array,
    top: int,
    first: int,
    end: int,
    places: Array,
    numbers: Array,
    inputs: Array,
) -> None:
    move, nowhere = 0, len(observations) * top
    for game in range(len(observations)):
        row = observations[game]
        for action in range(first, end):
            if same_as[game, action] != action:
                continue
            out, number, under = inputs[move], NO_CARD, NO_CARD
            if action < FIRST_DISCARD:
                source, number = action >> 2, _needed(row, action & 3)
                place, pile = _source_pile(row, source)
                out[min(source, 3) if place == 0 else 4 + (pile >= 0)] = 1
                out[_IS_WILD] = _played_card(row, source, number) == WILD
                if pile >= 0:
                    under = _describe_pile(row, place, pile, 1, number, out)
            elif action < PASS:
                number, pile = actions.split_discard(action)
                out[_IS_WILD] = number == WILD
                under = _describe_pile(row, 0, pile, 0, number, out)
            out[0] += action == PASS
            held = row[_seat_at(0) + planes.HELD]
            out[_HAND], out[_HAND + 1] = held == 1, held / MAX_HAND
            out[_HAND + 2] = row[planes.HAND + WILD] / 2
            places[move] = game * ACTIONS + action
            numbers[move, 0] = game * top + number - 1 if WILD < number <= top else nowhere
            numbers[move, 1] = game * top + under - 1 if WILD < under <= top else nowhere
            move += 1
