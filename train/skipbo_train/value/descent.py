"""Fit the value network to examples, by backpropagation and Adam."""

import numpy as np

from skipbo_agents.champion.features import FEATURE_SLOTS
from skipbo_agents.champion.network import (
    BLOCK,
    MAX_UNITS,
    SETTINGS,
    UNITS,
    head_place,
    narrow_layer,
    sigmoid,
)
from skipbo_env.kernels.floats import WIDTH, gate, load, plus, repeat, store, times, total
from skipbo_env.kernels.jit import allocating_kernel, inline_kernel, kernel
from skipbo_env.kernels.state import Array, State, unsigned

MOMENTUM, SMOOTHING = 0.9, 0.999
_EPSILON = 1e-5
# Errors count for more where the round seems decided, or play there would be careless.
_LEAST_SPREAD = 0.05


@inline_kernel
def _add_to(array: Array, at: int, amount: Array) -> None:
    store(array, at, plus(load(array, at), amount))


@kernel
def _add_gradient(
    example: State, weights: Array, gradient: Array, rows: Array, active: Array, back: Array
) -> float:
    """Return the example's squared error."""
    units, count = int(weights[UNITS]), 0
    for slot in range(FEATURE_SLOTS):
        rows[unsigned(count)] = SETTINGS + example.features[slot] * units
        count += example.features[slot] != 0
    for unit in range(0, units, BLOCK):
        low = high = repeat(0)
        for i in range(count):
            low = plus(low, load(weights, rows[i] + unit))
            high = plus(high, load(weights, rows[i] + unit + WIDTH))
        store(active, unit, gate(low, low))
        store(active, unit + WIDTH, gate(high, high))
    at = head_place(units, example.head)
    narrow, outputs_at = narrow_layer(active, weights, units, at), at + (units + 1) * WIDTH
    guess = sigmoid(example.odds + example.card * total(times(narrow, load(weights, outputs_at))))

    error = repeat((guess - example.target) / (guess * (1 - guess) + _LEAST_SPREAD))
    to_narrow = gate(times(error, load(weights, outputs_at)), narrow)
    _add_to(gradient, outputs_at, times(error, narrow))
    _add_to(gradient, at + units * WIDTH, to_narrow)
    for unit in range(units):
        back[unit] = total(times(to_narrow, load(weights, at + unit * WIDTH)))
        _add_to(gradient, at + unit * WIDTH, times(to_narrow, repeat(active[unit])))
    for unit in range(0, units, BLOCK):
        low = gate(load(back, unit), load(active, unit))
        high = gate(load(back, unit + WIDTH), load(active, unit + WIDTH))
        for i in range(count):
            _add_to(gradient, rows[i] + unit, low)
            _add_to(gradient, rows[i] + unit + WIDTH, high)
    return float((guess - example.target) ** 2)


@kernel
def _adam(
    weights: Array, gradient: Array, mean: Array, square: Array, size: int, rate: float, keep: float
) -> None:
    single = np.float32
    share, step, kept, tiny = single(1 / size), single(rate), single(keep), single(1e-12)
    for place in range(len(weights) - SETTINGS):
        i = unsigned(place + SETTINGS)
        slope = gradient[i] * share + tiny  # or unused weights sink into slow subnormal numbers
        mean[i] += single(1 - MOMENTUM) * (slope - mean[i])
        square[i] += single(1 - SMOOTHING) * (slope * slope - square[i])
        weights[i] = weights[i] * kept - step * mean[i] / (np.sqrt(square[i]) + single(_EPSILON))
        gradient[i] = 0


@allocating_kernel
def fit(
    examples: Array,
    order: Array,
    size: int,
    rate: float,
    decay: float,
    weights: Array,
    gradient: Array,
    mean: Array,
    square: Array,
) -> float:
    """One step for each `size` examples of `order`. Return their mean squared error."""
    rows = np.empty(FEATURE_SLOTS + 1, np.int64)
    active, back = np.empty(MAX_UNITS, np.float32), np.empty(MAX_UNITS, np.float32)
    error, steps = 0.0, max(1, len(order) // size)
    for step in range(steps):
        for index in order[len(order) * step // steps : len(order) * (step + 1) // steps]:
            error += _add_gradient(examples[index], weights, gradient, rows, active, back)
        _adam(weights, gradient, mean, square, size, rate, 1 - rate * decay)
        weights[SETTINGS : SETTINGS + int(weights[UNITS])] = 0  # feature 0 is nothing
    return error / len(order)
