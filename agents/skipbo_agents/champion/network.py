"""The value network: one-hot features, a wide layer, a narrow one, and the log-odds of winning.

It learns only a correction, in stock cards, to a fixed estimate of the race. So it plays sensibly
from the first game, with stocks of any size, and when far ahead or behind.

Weights are one flat array: the settings, the wide layer, and a narrow layer for each head.
"""

import math
from typing import Any

import numpy as np

from skipbo_agents.champion.features import FEATURE_SLOTS, FEATURES, WAITING, rival_stock
from skipbo_env.kernels.floats import (
    WIDTH,
    Floats,
    gate,
    load,
    minus,
    plus,
    repeat,
    store,
    times,
    total,
)
from skipbo_env.kernels.jit import inline_kernel, kernel
from skipbo_env.kernels.state import Array, State, seat_after, side_stock, unsigned
from skipbo_env.rules import MAX_PLAYERS

# The settings. They ride with the weights, since a compiled bot gets one array.
UNITS, REFINED, CANDIDATES, SAMPLES, SETTINGS = 0, 1, 2, 3, 16
BLOCK = 2 * WIDTH  # the wide layer's units come in these
MAX_UNITS = 512
HEADS = 4  # two players or more, and waiting or to move

Activations = Any  # one ACTIVATIONS record
ACTIVATIONS = np.dtype(
    [
        ("sums", "f4", (MAX_UNITS,)),  # the wide layer, for `summed`
        ("active", "f4", (MAX_UNITS,)),
        ("features", "i2", (FEATURE_SLOTS,)),
        ("summed", "i2", (FEATURE_SLOTS,)),
        ("changed", "i2", (FEATURE_SLOTS + 1,)),
    ],
    align=True,
)

_EVEN_ODDS = np.array([-math.log(max(sides - 1, 1)) for sides in range(MAX_PLAYERS + 1)], "f4")


def blank_weights(units: int) -> Array:
    """Zeros that start on a cache line, which makes the sums a third faster."""
    size = SETTINGS + FEATURES * units + HEADS * (units + 2) * WIDTH
    spare = np.zeros(size + SETTINGS, np.float32)
    weights = spare[-spare.ctypes.data % 64 // 4 :][:size]
    weights[UNITS] = units
    return weights


def layers(weights: Array) -> dict[str, Array]:
    """The weights by name, as views. A head is its matrix, then a row of biases and of outputs."""
    units = int(weights[UNITS])
    wide, heads = np.split(weights[SETTINGS:], [FEATURES * units])
    return {"wide": wide.reshape(FEATURES, units), "heads": heads.reshape(HEADS, units + 2, WIDTH)}


@inline_kernel
def head_of(view: State, now: int) -> int:
    return 2 * (view.players > 2) + (now != WAITING)


@inline_kernel
def head_place(units: int, head: int) -> int:
    return SETTINGS + FEATURES * units + head * (units + 2) * WIDTH


@kernel
def race(view: State) -> tuple[float, float]:
    """The log-odds that the stock sizes alone suggest, and what one stock card adds to them."""
    own, rival, others = side_stock(view, view.viewer), rival_stock(view), 0
    for step in range(1, view.sides):
        others += side_stock(view, seat_after(view, view.viewer, step))
    card = 1.7 / math.sqrt(own + rival + 2)
    lead = (rival + others / (view.sides - 1)) / 2 - own
    return _EVEN_ODDS[view.sides] + card * lead, card


@inline_kernel
def sigmoid(odds: float) -> float:
    return 1.0 / (1.0 + math.exp(-odds))


@inline_kernel
def forget(activations: Activations) -> None:
    activations.sums.fill(0)
    activations.summed.fill(0)


@kernel
def update_sums(activations: Activations, weights: Array, first: int) -> None:
    """Bring the wide layer up to date with the features from slot `first` on."""
    units, count = int(weights[UNITS]), 0
    for slot in range(first, FEATURE_SLOTS):
        activations.changed[unsigned(count)] = slot
        count += activations.features[unsigned(slot)] != activations.summed[unsigned(slot)]
    for unit in range(0, units, BLOCK):
        low, high = load(activations.sums, unit), load(activations.sums, unit + WIDTH)
        for i in range(count):
            changed = unsigned(activations.changed[unsigned(i)])
            new = SETTINGS + activations.features[changed] * units + unit
            old = SETTINGS + activations.summed[changed] * units + unit
            low = plus(low, minus(load(weights, new), load(weights, old)))
            high = plus(high, minus(load(weights, new + WIDTH), load(weights, old + WIDTH)))
        store(activations.sums, unit, low)
        store(activations.sums, unit + WIDTH, high)
        store(activations.active, unit, gate(low, low))
        store(activations.active, unit + WIDTH, gate(high, high))
    for slot in range(FEATURE_SLOTS):
        activations.summed[slot] = activations.features[slot]


@inline_kernel
def narrow_layer(active: Array, weights: Array, units: int, at: int) -> Floats:
    """The rectified units of the head that starts at `at`."""
    even, odd = load(weights, at + units * WIDTH), repeat(0)
    for unit in range(0, units, 2):  # two sums, so that neither waits for the other
        row = at + unit * WIDTH
        even = plus(even, times(load(weights, row), repeat(active[unsigned(unit)])))
        odd = plus(odd, times(load(weights, row + WIDTH), repeat(active[unsigned(unit + 1)])))
    both = plus(even, odd)
    return gate(both, both)


@kernel
def correction(activations: Activations, weights: Array, head: int, first: int) -> float:
    """The network's output, in stock cards. Slots before `first` must not have changed."""
    update_sums(activations, weights, first)
    units = int(weights[UNITS])
    at = head_place(units, head)
    narrow = narrow_layer(activations.active, weights, units, at)
    return total(times(narrow, load(weights, at + (units + 1) * WIDTH)))
