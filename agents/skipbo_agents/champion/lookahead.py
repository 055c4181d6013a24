"""Look past the end of the turn: deal the hidden cards at random, and let the network play on."""

import numpy as np

from skipbo_agents.champion.choice import (
    SearchMemory,
    chance_at_end,
    choose,
    hide_draw,
    judge,
    new_memory,
    write_actions,
)
from skipbo_agents.champion.network import CANDIDATES, REFINED, SAMPLES, network_at, race, sigmoid
from skipbo_agents.search.turn import MAX_NODES, NONE
from skipbo_env.kernels.generator import Word, derive
from skipbo_env.kernels.jit import allocating_kernel, copy_record, kernel, spliced_kernel
from skipbo_env.kernels.many import MAX_PLAN
from skipbo_env.kernels.reach import next_opponent
from skipbo_env.kernels.round import act
from skipbo_env.kernels.state import CARDS, PLAYING, SLOTS, STATE, Array, State
from skipbo_env.kernels.views import redact, sample_v1
from skipbo_env.observations.features.first import last_lacked
from skipbo_env.rules import WILD

# In stock cards: how far the network errs between two lines, and which are worth a look.
_NETWORK_ERROR, _WINDOW = 0.08, 0.25
_REPLY_NODES, _REPLY_REFINED = 128, 1
_SAMPLES_A_ROUND = 8
_ATTEMPTS = 8


@allocating_kernel
def _deal_likely(state: State, view: State, seed: Word) -> None:
    """Avoid giving the next opponent a hand with which they would have played their stock card."""
    lacked, hand = last_lacked(view), state.hand[next_opponent(view, view.viewer)]
    for attempt in range(_ATTEMPTS):
        sample_v1(state, view, derive(seed, attempt))
        short = -hand[WILD]
        for card in range(1, CARDS):
            short += lacked >> card & 1 and hand[card] == 0
        if short > 0 or lacked == 0 or view.mover != view.viewer:
            return


@allocating_kernel
def _play_on(
    state: State, seat: int, line: Array, memory: SearchMemory, weights: Array, view: State
) -> float:
    """Make the line's actions, and return the seat's chance as its next turn begins.

    `view` is room to work in.
    """
    planned, kept = np.empty(MAX_PLAN, np.int8), np.empty(SLOTS, np.int8)
    for action in line:
        act(state, action)
    waited = False
    while state.status == PLAYING:
        redact(view, state, state.mover)
        if state.mover != seat:
            waited = True
            for card in range(SLOTS):
                kept[card] = state.hand[seat, card]
        elif waited:
            hide_draw(view, kept)
            return sigmoid(judge(view, memory, weights))
        best = choose(view, memory, weights, _REPLY_REFINED)
        for i in range(write_actions(memory, best, planned)):
            act(state, planned[i])
    return chance_at_end(state, seat, memory, weights)


@allocating_kernel
def waiting_chance(view: State, weights: Array, samples: int) -> float:
    """The viewer's chance of winning while another seat is to move."""
    memory, states, total = new_memory(_REPLY_NODES, weights), np.empty(2, STATE), 0.0
    for index in range(samples):
        _deal_likely(states[0], view, derive(0, index))
        total += _play_on(states[0], view.viewer, np.empty(0, np.int8), memory, weights, states[1])
    return total / samples


@spliced_kernel
def _best_by_sampling(
    view: State, lines: Array, lengths: Array, scores: Array, weights: Array, seed: Word
) -> int:
    """Try the lines on the same deals, and drop each once it is clearly worse than another.

    Line 0 is the network's choice. Another's gain on it is the network's estimate and the samples'
    mean, each weighted by how sure it is.
    """
    memory, states = new_memory(_REPLY_NODES, weights), np.empty(3, STATE)
    count, first = len(scores), sigmoid(scores[0])
    doubt = (_NETWORK_ERROR * race(view, view.viewer)[1] * first * (1 - first)) ** 2 + 1e-18
    sums, squares, gain, spread = np.zeros(count), np.zeros(count), np.zeros(count), np.zeros(count)
    alive, best, base = np.ones(count, np.int8), 0, 0.0
    for tried in range(1, int(weights[SAMPLES]) + 1):
        _deal_likely(states[0], view, derive(seed, tried))
        for line in range(count):
            if line == 0 or alive[line]:
                copy_record(states[1], states[0])
                actions = lines[line, : lengths[line]]
                outcome = _play_on(states[1], view.viewer, actions, memory, weights, states[2])
                base = outcome if line == 0 else base
                sums[line] += outcome - base
                squares[line] += (outcome - base) ** 2
        if tried % _SAMPLES_A_ROUND:
            continue
        for line in range(1, count):
            if alive[line]:
                mean = sums[line] / tried
                noise = (squares[line] - tried * mean**2 + 25 * doubt) / tried**2
                trust = doubt / (doubt + noise)
                gain[line] = trust * mean + (1 - trust) * (sigmoid(scores[line]) - first)
                spread[line] = np.sqrt(trust * noise)
        for line in range(count):
            best = line if alive[line] and gain[line] > gain[best] else best
        left = 0
        for line in range(count):
            alive[line] &= gain[line] + max(spread[line], spread[best]) >= gain[best]
            left += alive[line]
        if left == 1:
            break
    return best


@kernel
def _take_best(memory: SearchMemory, least: float, out: Array) -> tuple[int, float]:
    """Write the best line that is left, if it scores `least`. Return its length and its score."""
    lines, best = memory.lines[0], NONE
    for line in range(lines.count):
        if lines.score[line] >= least:
            best, least = line, lines.score[line]
    if best == NONE:
        return 0, 0.0
    lines.score[best] = -np.inf
    return write_actions(memory, best, out), least


@allocating_kernel
def look_ahead(view: State, networks: Array, seed: Word, out: Array) -> int:
    """Level 2's plan."""
    weights = network_at(view, networks)
    memory, most = new_memory(MAX_NODES, weights), int(weights[CANDIDATES])
    best = choose(view, memory, weights, int(weights[REFINED]))
    least = memory.lines[0].score[best] - _WINDOW * race(view, view.viewer)[1]
    lines, lengths = np.empty((most, MAX_PLAN), np.int8), np.empty(most, np.int64)
    scores, count = np.empty(most), 0
    while count < most:
        lengths[count], scores[count] = _take_best(memory, least, lines[count])
        if lengths[count] == 0:
            break
        count += 1
    best = 0
    if count > 1:
        best = _best_by_sampling(view, lines, lengths, scores[:count], weights, seed)
    for i in range(lengths[best]):
        out[i] = lines[best, i]
    return lengths[best]
