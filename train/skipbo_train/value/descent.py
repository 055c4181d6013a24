"""Fit the value network to examples, by backpropagation and Adam."""

import numpy as np

from skipbo_agents.champion.network import (
    MAX_SLOTS,
    MAX_UNITS,
    SETTINGS,
    UNITS,
    ending_place,
    head_place,
    is_extended,
    narrow_layer,
    sigmoid,
    stock_left_over,
)
from skipbo_env.kernels.jit import allocating_kernel, inline_kernel, kernel
from skipbo_env.kernels.state import Array, State, unsigned
from skipbo_env.kernels.vectors import WIDTH, Floats, gate, load, repeat, store, total

MOMENTUM, SMOOTHING = 0.9, 0.999
_EPSILON = 1e-5
# Errors count for more where the round seems decided, or play there would be careless.
_LEAST_SPREAD = 0.05
_ENDING_SHARE = 0.3  # what the viewer's final stock counts beside the chance; the others' together
_BACK = MAX_UNITS  # a work array holds the wide layer, and from here on the slopes of its units


@inline_kernel
def _add_to(array: Array, at: int, amount: Array) -> None:
    store(array, at, load(array, at) + amount)


@inline_kernel
def _pass_back(
    to_narrow: Floats, at: int, weights: Array, gradient: Array, firing: Array, work: Array
) -> None:
    """From the narrow layer that starts at `at` to the wide units that are `firing`."""
    _add_to(gradient, at + int(weights[UNITS]) * WIDTH, to_narrow)
    for unit in firing:
        work[unsigned(_BACK + unit)] += total(to_narrow * load(weights, at + unit * WIDTH))
        _add_to(gradient, at + unit * WIDTH, to_narrow * work[unsigned(unit)])


@inline_kernel
def _fit_chance(
    example: State, weights: Array, gradient: Array, firing: Array, work: Array
) -> float:
    units, at = int(weights[UNITS]), head_place(weights, example.head)
    narrow, outputs_at = narrow_layer(work, weights, units, at), at + (units + 1) * WIDTH
    output = total(narrow * load(weights, outputs_at))
    guess = sigmoid(example.odds[0] + example.card[0] * output)
    error = (guess - example.target) / (guess * (1 - guess) + _LEAST_SPREAD)
    _add_to(gradient, outputs_at, error * narrow)
    to_narrow = gate(error * load(weights, outputs_at), narrow)
    _pass_back(to_narrow, at, weights, gradient, firing, work)
    return float((guess - example.target) ** 2)


@inline_kernel
def _fit_ending(
    example: State, weights: Array, gradient: Array, firing: Array, work: Array
) -> None:
    units, at = int(weights[UNITS]), ending_place(weights, example.head)
    narrow, to_narrow = narrow_layer(work, weights, units, at), repeat(0)
    for side in range(example.sides):
        outputs_at, card = at + (units + 1 + side) * WIDTH, example.card[side]
        odds = example.odds[side] + card * total(narrow * load(weights, outputs_at))
        miss = card * (example.left_target[side] - stock_left_over(odds, card))
        share = _ENDING_SHARE / (example.sides - 1 if side else 1)
        error = share * miss / (sigmoid(-odds) + 4 * _LEAST_SPREAD)
        _add_to(gradient, outputs_at, error * narrow)
        to_narrow += error * load(weights, outputs_at)
    _pass_back(gate(to_narrow, narrow), at, weights, gradient, firing, work)


@kernel
def _add_gradient(
    example: State, weights: Array, gradient: Array, rows: Array, firing: Array, work: Array
) -> float:
    """Return the example's squared error."""
    units, count, fired = int(weights[UNITS]), 0, 0
    for slot in range(MAX_SLOTS):
        rows[unsigned(count)] = SETTINGS + example.features[slot] * units
        count += example.features[slot] != 0
    for unit in range(0, units, WIDTH):
        sums = repeat(0)
        for i in range(count):
            sums += load(weights, rows[i] + unit)
        store(work, unit, gate(sums, sums))
    for unit in range(units):
        firing[unsigned(fired)], work[_BACK + unit] = unit, 0
        fired += work[unit] > 0
    error = _fit_chance(example, weights, gradient, firing[:fired], work)
    if is_extended(weights):
        _fit_ending(example, weights, gradient, firing[:fired], work)
    for unit in range(0, units, WIDTH):
        slopes = load(work, _BACK + unit)
        for i in range(count):
            _add_to(gradient, rows[i] + unit, slopes)
    return error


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
    rows = np.empty(MAX_SLOTS + 1, np.int64)
    firing, work = np.empty(MAX_UNITS, np.int64), np.empty(2 * MAX_UNITS, np.float32)
    error, steps = 0.0, max(1, len(order) // size)
    for step in range(steps):
        for index in order[len(order) * step // steps : len(order) * (step + 1) // steps]:
            error += _add_gradient(examples[index], weights, gradient, rows, firing, work)
        _adam(weights, gradient, mean, square, size, rate, 1 - rate * decay)
        weights[SETTINGS : SETTINGS + int(weights[UNITS])] = 0  # feature 0 is nothing
    return error / max(len(order), 1)
