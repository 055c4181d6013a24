"""`MovePolicy`'s actor with one hidden layer, compiled: its scores, its choice and its gradients.

The scored moves of all games lie end to end. Game `g` has those from `starts[g]` to
`starts[g + 1]`. A move's row is at its place in `flat`. Arrays of floats are flat too, and the
units are a multiple of WIDTH.

A move's row differs from the one before it in about 12 of its 64 columns. So its hidden layer is
worked out from that move's, by the columns that changed.
"""

import math

from skipbo_env.kernels.actions import ACTIONS
from skipbo_env.kernels.jit import kernel
from skipbo_env.kernels.state import Array, unsigned
from skipbo_env.kernels.vectors import WIDTH, differing, gate, load, lowest, repeat, store, total
from skipbo_env.observations.move_fields import FIELDS, SAME_AS

COLUMNS = len(FIELDS)
_LAST_64 = ACTIONS - 64  # a mask is read in two parts
NEVER = -1e8  # the logit of a move that isn't scored


@kernel
def pick(
    flat: Array,
    zeros: Array,
    where: Array,
    masks: Array,
    starts: Array,
    actions: Array,
    places: Array,
) -> int:
    """List the legal moves, and of equal ones only the first. Return their number."""
    count = 0
    for game in range(len(where)):
        starts[game], mask = count, game * ACTIONS
        for offset in (0, _LAST_64):
            legal = differing(masks, mask + offset, zeros, 0)
            legal &= -1 if offset else (1 << _LAST_64) - 1
            while legal:
                action, legal = offset + lowest(legal), legal & (legal - 1)
                place = where[game, unsigned(action)] * COLUMNS
                actions[unsigned(count)], places[unsigned(count)] = action, place
                first = flat[unsigned(place + SAME_AS)] - 1
                known = (first >= 0) & (first < ACTIONS)
                count += (first == action) | known & (masks[unsigned(mask + first * known)] == 0)
    starts[len(where)] = count
    return count


@kernel
def score(
    flat: Array,
    zeros: Array,
    starts: Array,
    places: Array,
    weights: Array,
    biases: Array,
    outputs: Array,
    hidden: Array,
    scores: Array,
) -> None:
    """`zeros` is one blank row, and `weights` is by column and unit."""
    units = len(biases)
    scores[:] = 0
    for unit in range(0, units, WIDTH):
        for game in range(len(starts) - 1):
            sums, earlier, before = load(biases, unit), zeros, 0
            for move in range(starts[game], starts[game + 1]):
                at = places[unsigned(move)]
                changed = differing(flat, at, earlier, before)
                while changed:
                    column, changed = lowest(changed), changed & (changed - 1)
                    change = flat[unsigned(at + column)] - earlier[unsigned(before + column)]
                    sums += load(weights, column * units + unit) * change
                earlier, before, active = flat, at, gate(sums, sums)
                store(hidden, move * units + unit, active)
                scores[unsigned(move)] += total(active * load(outputs, unit))


@kernel
def normalise(starts: Array, scores: Array, chances: Array, entropies: Array) -> None:
    """Turn each game's scores into log-probabilities, in place."""
    for game in range(len(entropies)):
        first, end = starts[game], starts[game + 1]
        highest, mass, entropy = scores[first] if first < end else 0.0, 0.0, 0.0
        for move in range(first, end):
            highest = max(highest, scores[move])
        for move in range(first, end):
            scores[move] -= highest
            chances[move] = math.exp(scores[move])
            mass += chances[move]
        shift = math.log(mass) if first < end else 0.0
        for move in range(first, end):
            scores[move] -= shift
            chances[move] /= mass
            entropy -= chances[move] * scores[move]
        entropies[game] = entropy


@kernel
def best(starts: Array, values: Array, chosen: Array) -> None:
    """Each game's move with the highest value, or -1 if it has none."""
    for game in range(len(chosen)):
        chosen[game] = -1
        for move in range(starts[game], starts[game + 1]):
            if chosen[game] < 0 or values[move] > values[chosen[game]]:
                chosen[game] = move


@kernel
def find(starts: Array, actions: Array, taken: Array, equal: Array, chosen: Array) -> None:
    """Each game's move for the action taken, or else the equal one that stands for it, or -1."""
    for game in range(len(chosen)):
        chosen[game], first = -1, equal[game]
        for move in range(starts[game], starts[game + 1]):
            if actions[move] == taken[game] or (actions[move] == first and chosen[game] < 0):
                chosen[game] = move


@kernel
def weight_gradients(
    flat: Array,
    zeros: Array,
    starts: Array,
    places: Array,
    hidden: Array,
    outputs: Array,
    by_score: Array,
    by_weight: Array,
    by_bias: Array,
    by_output: Array,
) -> None:
    """Add to the last three. A move's changes have a part in its own sums and all later ones."""
    units = len(outputs)
    for unit in range(0, units, WIDTH):
        for game in range(len(starts) - 1):
            later = last = repeat(0)
            for move in range(starts[game + 1] - 1, starts[game] - 1, -1):
                active, slope = load(hidden, move * units + unit), repeat(by_score[unsigned(move)])
                later += gate(slope * load(outputs, unit), active)
                last += slope * active
                at, earlier, before = places[unsigned(move)], zeros, 0
                if move > starts[game]:
                    earlier, before = flat, places[unsigned(move - 1)]
                changed = differing(flat, at, earlier, before)
                while changed:
                    column, changed = lowest(changed), changed & (changed - 1)
                    change = flat[unsigned(at + column)] - earlier[unsigned(before + column)]
                    to = column * units + unit
                    store(by_weight, to, load(by_weight, to) + later * change)
            store(by_bias, unit, load(by_bias, unit) + later)
            store(by_output, unit, load(by_output, unit) + last)
