"""The value network: one-hot features, a wide layer, a narrow one, and the log-odds of winning.

It learns only a correction, in stock cards, to a fixed estimate of the race. So it plays sensibly
from the first game, with stocks of any size, and when far ahead or behind.

Weights are one flat array: the settings, the wide layer, and a narrow layer for each head. With
the second encoding, each head has another narrow layer, which tells what stock each side will be
left with. A second network, for three players or more, may follow in the same array.
"""

import math
from typing import Any

import numpy as np

from skipbo_agents.champion.arithmetic import softplus
from skipbo_agents.champion.match_chance import OUTLOOK
from skipbo_env.kernels.jit import allocating_kernel, inline_kernel, kernel
from skipbo_env.kernels.state import MAX_CARDS, Array, State, seat_after, side_stock, unsigned
from skipbo_env.kernels.vectors import (
    WIDTH,
    Floats,
    differing,
    gate,
    load,
    lowest,
    repeat,
    store,
    total,
)
from skipbo_env.observations.features import DESCRIPTION, first, second
from skipbo_env.observations.features.first import WAITING
from skipbo_env.rules import MAX_PLAYERS

# The settings. They ride with the weights, since a compiled bot gets one array.
UNITS, REFINED, CANDIDATES, SAMPLES, ENCODING, WINDOW, FOR_MATCH, SECOND_AT = range(8)
SETTINGS = 16
ENCODINGS = ("value-1", "value-2")  # the setting is a place in this list
MAX_UNITS = 512  # of the wide layer, which has a multiple of WIDTH

# By encoding. A head is for one kind of table, and for a viewer who waits or who is to move.
_FEATURES, _HEADS = (first.FEATURES, second.FEATURES), (4, 6)
MAX_SLOTS = second.FEATURE_SLOTS
_UNCHANGED = np.zeros(-(-MAX_SLOTS // 64) * 64, np.uint8)  # slots are compared 64 at a time

Activations = Any  # one ACTIVATIONS record
ACTIVATIONS = np.dtype(
    [
        ("sums", "f4", (MAX_UNITS,)),  # the wide layer, for `summed`
        ("active", "f4", (MAX_UNITS,)),
        ("description", DESCRIPTION),
        ("summed", "i2", (MAX_SLOTS,)),
        ("changed", "u1", _UNCHANGED.shape),
        ("swaps", "i4", (MAX_SLOTS, 2)),  # the rows of a changed slot's new feature, and its old
        ("outlook", OUTLOOK),
    ],
    align=True,
)

_EVEN_ODDS = np.array([-math.log(max(sides - 1, 1)) for sides in range(MAX_PLAYERS + 1)], "f4")


def _shapes(units: int, encoding: int) -> dict[str, tuple[int, ...]]:
    """A narrow layer is its matrix, then a row of biases, then a row for each output."""
    shapes = {"wide": (_FEATURES[encoding], units), "heads": (_HEADS[encoding], units + 2, WIDTH)}
    if encoding:
        shapes["endings"] = _HEADS[encoding], units + 1 + MAX_PLAYERS, WIDTH
    return shapes


def blank_weights(units: int, encoding: int, both: bool = False) -> Array:
    """Zeros that start on a cache line, which makes the sums a third faster."""
    size = SETTINGS + sum(map(math.prod, _shapes(units, encoding).values()))
    spare = np.zeros(size * (1 + both) + SETTINGS, np.float32)
    weights = spare[-spare.ctypes.data % 64 // 4 :][: size * (1 + both)]
    weights[SECOND_AT] = size * both
    for network in networks(weights):
        network[[UNITS, ENCODING]] = units, encoding
    return weights


def networks(weights: Array) -> list[Array]:
    """As views. The first plays at a table of two, and the last at the others."""
    return np.split(weights, 2 if weights[SECOND_AT] else 1)


@allocating_kernel
def network_at(view: State, weights: Array) -> Array:
    return weights[int(weights[SECOND_AT]) * (view.players > 2) :]


def layers(weights: Array) -> dict[str, Array]:
    """The weights by name, as views."""
    named, at = {}, SETTINGS
    for name, shape in _shapes(int(weights[UNITS]), int(weights[ENCODING])).items():
        named[name] = weights[at : at + math.prod(shape)].reshape(shape)
        at += math.prod(shape)
    return named


@inline_kernel
def is_extended(weights: Array) -> bool:
    """Whether the network has the second encoding's features and outputs."""
    return weights[ENCODING] > 0


@inline_kernel
def head_of(view: State, now: int, weights: Array) -> int:
    table = int(view.players > 2)
    if table and is_extended(weights):
        table += second.is_crowded(view)
    return 2 * table + (now != WAITING)


@inline_kernel
def head_place(weights: Array, head: int) -> int:
    units = int(weights[UNITS])
    rows = _FEATURES[1] if is_extended(weights) else _FEATURES[0]
    return SETTINGS + rows * units + head * (units + 2) * WIDTH


@inline_kernel
def ending_place(weights: Array, head: int) -> int:
    return head_place(weights, _HEADS[1]) + head * (int(weights[UNITS]) + 1 + MAX_PLAYERS) * WIDTH


@kernel
def race(view: State, seat: int) -> tuple[float, float]:
    """A side's log-odds by the stock sizes alone, and what one stock card adds to them."""
    own, rival, others = side_stock(view, seat), MAX_CARDS, 0
    for step in range(1, view.sides):
        stock = side_stock(view, seat_after(view, seat, step))
        rival, others = min(rival, stock), others + stock
    card = 1.7 / math.sqrt(own + rival + 2)
    lead = (rival + others / (view.sides - 1)) / 2 - own
    return _EVEN_ODDS[view.sides] + card * lead, card


@inline_kernel
def stock_left_over(odds: float, card: float) -> float:
    """The mean of the stock that a side loses with, a win counting 0, in a race with these odds."""
    return softplus(-odds) / card


@inline_kernel
def sigmoid(odds: float) -> float:
    return 1.0 / (1.0 + math.exp(-odds))


@inline_kernel
def forget(activations: Activations) -> None:
    activations.sums.fill(0)
    activations.summed.fill(0)


@kernel
def update_sums(activations: Activations, weights: Array) -> None:
    """Bring the wide layer up to date with the features."""
    features, summed = activations.description.features, activations.summed
    units, swaps, count = int(weights[UNITS]), activations.swaps, 0
    for slot in range(MAX_SLOTS):
        activations.changed[slot] = features[slot] != summed[slot]
    for start in range(0, MAX_SLOTS, 64):
        places = differing(activations.changed, start, _UNCHANGED, start)
        while places:
            changed, swap = unsigned(start + lowest(places)), unsigned(count)
            swaps[swap, 0], swaps[swap, 1] = features[changed] * units, summed[changed] * units
            summed[changed], places, count = features[changed], places & places - 1, count + 1
    for unit in range(0, units, WIDTH):
        sums, at = load(activations.sums, unit), SETTINGS + unit
        for i in range(count):
            new, old = load(weights, at + swaps[i, 0]), load(weights, at + swaps[i, 1])
            sums += new - old
        store(activations.sums, unit, sums)
        store(activations.active, unit, gate(sums, sums))


@inline_kernel
def narrow_layer(active: Array, weights: Array, units: int, at: int) -> Floats:
    """The rectified units of the head that starts at `at`."""
    even, odd = load(weights, at + units * WIDTH), repeat(0)
    for unit in range(0, units, 2):  # two sums, so that neither waits for the other
        row = at + unit * WIDTH
        even += load(weights, row) * active[unsigned(unit)]
        odd += load(weights, row + WIDTH) * active[unsigned(unit + 1)]
    both = even + odd
    return gate(both, both)


@kernel
def correction(activations: Activations, weights: Array, head: int) -> float:
    """The network's output, in stock cards."""
    update_sums(activations, weights)
    units = int(weights[UNITS])
    at = head_place(weights, head)
    narrow = narrow_layer(activations.active, weights, units, at)
    return total(narrow * load(weights, at + (units + 1) * WIDTH))


@kernel
def foresee(
    view: State, activations: Activations, weights: Array, head: int, odds: Array, left: Array
) -> None:
    """After `correction`, write how the round will end for each side, from the viewer's on.

    `left` is the mean of the stock that it loses with. `odds` tell roughly whether it wins.
    """
    units, at = int(weights[UNITS]), ending_place(weights, head)
    narrow = narrow_layer(activations.active, weights, units, at)
    for side in range(view.sides):
        base, card = race(view, seat_after(view, view.viewer, side))
        output = total(narrow * load(weights, at + (units + 1 + side) * WIDTH))
        odds[side] = base + card * output
        left[side] = stock_left_over(odds[side], card)
