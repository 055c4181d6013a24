"""Take the luck of the cards out of the targets, so that fewer rounds teach as much.

A small linear model says what a card that shows is worth, in stock cards. Its luck is that worth
minus the mean worth of the cards that could have come. This has mean zero however wrong the model
is, so it changes the targets' noise and not their mean. The model is fitted along the way, once
for the seat that gets the card and once for the others, who don't see a drawn one.
"""

import numpy as np

from skipbo_agents.champion.choice import result
from skipbo_env.kernels.jit import allocating_kernel, kernel
from skipbo_env.kernels.reach import (
    entry,
    gaps,
    needed_cards,
    next_opponent,
    stock_card,
    survey,
    to_stock,
)
from skipbo_env.kernels.state import (
    CARDS,
    UNKNOWN,
    Array,
    State,
    partner,
    side_stock,
    stock_place,
    unsigned,
)
from skipbo_env.observations.features.first import on_the_way, step_below
from skipbo_env.observations.layout import Numbering
from skipbo_env.rules import MAX_PLAYERS, WILD

_group = Numbering(0)
STOCK_LACK, STOCK_GAP, STOCK_STEP = _group(8, 4, 2), _group(8, 4), _group(16, 2)
STOCK_LATE, DRAW_WAY, DRAW_FITS = _group(3, 4), _group(3, 6, 5), _group(5, 2, 3)
DRAW_STEP, DRAW_EMPTIES = _group(16, 2), _group(3, 3)
TERMS = _group.count
MODEL = (2, TERMS)  # for the seat that gets the card, and for the others

# What a round adds up for the fit. Each sum has a value for each of the model's weights, but the
# last holds only the squared errors, with luck and without.
SLOPE, CURVATURE, ERRORS = range(3)
SUMS = (3, *MODEL)
_RATE, _PRIOR, _LEAST_SPREAD = 0.15, 30.0, 0.05


@kernel
def _add_stock_card(view: State, came: int, pool: Array, surprise: Array) -> None:
    seat, needed, size = view.viewer, needed_cards(view), pool.sum()
    lacks, gap_to = survey(view, seat, needed)[0], gaps(view.top, needed)
    wilds, theirs = min(view.hand[seat, WILD], 3), stock_card(view, next_opponent(view, seat))
    drawing, late = view.hand[seat, UNKNOWN] > 0, min(side_stock(view, seat), 3) - 1
    for card in range(view.top + 1):
        amount, lack = (card == came) - pool[card] / size, min(entry(lacks, card), 6)
        surprise[STOCK_LACK + ((7 if card == WILD else lack) * 4 + wilds) * 2 + drawing] += amount
        surprise[STOCK_GAP + min(entry(gap_to, card), 7) * 4 + min(lack, 3)] += amount
        surprise[STOCK_STEP + step_below(view, theirs, card) * 2 + (lack <= wilds)] += amount
        surprise[STOCK_LATE + late * 4 + max(0, min(lack - wilds, 3))] += amount


@kernel
def _add_draw(view: State, came: int, pool: Array, surprise: Array) -> None:
    seat, needed, size = view.viewer, needed_cards(view), pool.sum()
    (lacks, missing), own = survey(view, seat, needed), stock_card(view, seat)
    way = missing & on_the_way(view, own, entry(gaps(view.top, needed), own))
    short = max(-1, min(to_stock(view, seat, lacks) - view.hand[seat, WILD], 4)) + 1
    to_come, stuck = view.hand[seat, UNKNOWN] - 1, 0
    for card in range(1, CARDS):
        stuck += view.hand[seat, card] * (entry(lacks, card) > 0)
    for card in range(view.top + 1):
        amount, new = (card == came) - pool[card] / size, missing >> card & 1
        use, lack = (2, 4) if card == WILD else (way >> card & 1, min(entry(lacks, card), 3))
        surprise[DRAW_WAY + (use * 6 + short) * 5 + to_come] += amount
        surprise[DRAW_FITS + (lack * 2 + new) * 3 + min(view.hand[seat, card], 2)] += amount
        surprise[DRAW_STEP + step_below(view, own, card) * 2 + new] += amount
        if entry(lacks, card) == 0:
            surprise[DRAW_EMPTIES + min(stuck, 2) * 3 + min(to_come, 2)] += amount


@allocating_kernel
def write_surprise(view: State, state: State, could_draw: int, surprise: Array) -> None:
    """The model's terms for the cards that are face down in the view, and have shown in the state.

    They are turned up in the view. `could_draw` is the size of the draw pile before: a draw that
    took a reshuffle is left out.
    """
    surprise[:] = 0
    seat, pool = view.viewer, np.zeros(CARDS, np.int64)
    owner = seat if view.stock_top[seat] == UNKNOWN else partner(view, seat)
    if view.stock_top[owner] == UNKNOWN:
        pool[state.stock_top[owner]] = 1
        for other in range(state.players):
            for height in range(state.stock_left[other] - 1):
                pool[state.card_at[stock_place(state, other, height)]] += 1
        _add_stock_card(view, state.stock_top[owner], pool, surprise)
        view.stock_top[owner] = state.stock_top[owner]
    drawn = view.hand[seat, UNKNOWN]
    if 0 < drawn <= could_draw:
        pool[:] = 0
        for place in range(could_draw):
            pool[state.pack[place]] += 1
        for place in range(could_draw - 1, could_draw - 1 - drawn, -1):
            card = state.pack[place]
            _add_draw(view, card, pool, surprise)
            pool[card] -= 1
            view.hand[seat, card] += 1
            view.hand[seat, UNKNOWN] -= 1


@kernel
def _add_to_fit(example: State, outcome: float, terms: Array, sums: Array) -> None:
    """Least squares on the change in a seat's chance, in stock cards."""
    spread = example.chance * (1 - example.chance)
    trust = spread / (spread + _LEAST_SPREAD)
    change = (outcome - example.chance) / (example.card[0] * (spread + _LEAST_SPREAD))
    error = change - trust * example.luck[0]
    for role in range(2):
        own, slopes, curvatures = terms[role], sums[SLOPE, role], sums[CURVATURE, role]
        for term in range(TERMS):
            slopes[term] += trust * own[term] * error
            curvatures[term] += (trust * own[term]) ** 2
            own[term] = 0
    sums[ERRORS, 0, 0] += change**2
    sums[ERRORS, 0, 1] += error**2


@allocating_kernel
def set_luck(examples: Array, surprises: Array, state: State, model: Array, sums: Array) -> None:
    """Give each example the luck of all the cards that show until its seat's next one."""
    sides, latest = state.sides, np.full(MAX_PLAYERS, -1)
    terms, chances = np.zeros((MAX_PLAYERS, 2, TERMS)), np.full(sides, 1 / sides)
    gains = np.empty(sides)  # to each side, from a stock card to the mover's
    shown = np.empty(TERMS + 1, np.uint64)  # the few terms that are not 0
    for index in range(len(examples)):
        mover = examples[index].seat
        if latest[mover] >= 0:
            _add_to_fit(examples[latest[mover]], examples[index].best, terms[mover], sums)
        latest[mover], chances[mover % sides] = index, examples[index].chance + 1e-4
        for side in range(sides):
            gains[side] = -chances[mover % sides] / (chances.sum() - chances[side])
        gains[mover % sides], count = 1, 0
        for place in range(TERMS):
            shown[unsigned(count)] = place
            count += surprises[index, place] != 0
        for seat in range(state.players):
            if latest[seat] < 0:
                continue
            role, worth, gain = int(seat != mover), 0.0, gains[seat % sides]
            for term in shown[:count]:
                worth += surprises[index, term] * model[role, term]
                terms[seat, role, term] += gain * surprises[index, term]
            for side in range(sides):
                examples[latest[seat]].luck[side] += worth * gains[(seat + side) % sides]
    for seat in range(state.players):
        if latest[seat] >= 0:
            _add_to_fit(examples[latest[seat]], result(state, seat), terms[seat], sums)


def refit(model: Array, sums: Array) -> float:
    """Move the model toward a batch's best fit. Return the share of the noise that it left."""
    model += _RATE * sums[SLOPE] / (sums[CURVATURE] + _PRIOR)
    before, after = sums[ERRORS, 0, :2]
    return float(after / before) if before else 1.0
