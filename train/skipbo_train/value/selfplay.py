"""Play rounds on frozen weights, and turn them into examples by TD(lambda)."""

import numpy as np

from skipbo_agents.champion.choice import (
    choose,
    describe,
    follow,
    hide_draw,
    judge,
    new_memory,
    result,
    write_actions,
)
from skipbo_agents.champion.features import FEATURE_SLOTS, phase
from skipbo_agents.champion.network import REFINED, Activations, head_of, race, sigmoid
from skipbo_env.kernels.jit import allocating_kernel, copy_record, kernel
from skipbo_env.kernels.many import MAX_PLAN
from skipbo_env.kernels.round import act
from skipbo_env.kernels.state import PLAYING, SLOTS, STATE, Array, State, States
from skipbo_env.kernels.views import redact
from skipbo_env.rules import MAX_PLAYERS

EXAMPLE = np.dtype(
    [
        ("features", "i2", (FEATURE_SLOTS,)),
        ("head", "i1"),
        ("seat", "i1"),
        ("odds", "f4"),  # the race's estimate, and its worth of a stock card
        ("card", "f4"),
        ("chance", "f4"),  # as the network saw it
        ("target", "f4"),
    ],
    align=True,
)
MOST_EXAMPLES = 2000  # of one round; a round that has more is played no further


@kernel
def _note(examples: Array, index: int, view: State, activations: Activations, score: float) -> None:
    example = examples[index]
    for slot in range(FEATURE_SLOTS):
        example.features[slot] = activations.features[slot]
    example.head, example.seat = head_of(view, phase(view)), view.viewer
    example.odds, example.card = race(view)
    example.chance = sigmoid(score)


@allocating_kernel
def _set_targets(examples: Array, state: State, trace: float) -> None:
    """Each seat learns from its own later views: another's would not know its hand."""
    ahead = np.empty(MAX_PLAYERS)
    for seat in range(state.players):
        ahead[seat] = result(state, seat)
    for index in range(len(examples) - 1, -1, -1):
        example = examples[index]
        example.target = ahead[example.seat]
        ahead[example.seat] = trace * example.target + (1 - trace) * example.chance


@allocating_kernel
def play_round(game: States, weights: Array, nodes: int, trace: float, examples: Array) -> int:
    """Play a dealt round. Write an example for each point where a seat waits; return how many."""
    memory, own = new_memory(nodes), np.empty(2, STATE)
    planned, kept = np.empty(MAX_PLAN, np.int8), np.zeros((MAX_PLAYERS, SLOTS), np.int8)
    state, view, count, turn = game[0], own[0], 0, -1
    while state.status == PLAYING and count + 2 <= len(examples):
        seat, activations, lines = state.mover, memory.activations[0], memory.lines[0]
        redact(view, state, seat)
        if state.turn != turn:
            turn = state.turn
            copy_record(own[1], view)
            hide_draw(own[1], kept[seat])
            _note(examples, count, own[1], activations, judge(own[1], memory, weights))
            count += 1
        best = choose(view, memory, weights, int(weights[REFINED]))
        for i in range(write_actions(memory, best, planned)):
            act(state, planned[i])
            follow(view, planned[i])
        for card in range(SLOTS):
            kept[seat, card] = state.hand[seat, card]
        if state.status == PLAYING:
            describe(view, activations)
            _note(examples, count, view, activations, lines.score[best])
            count += 1
    _set_targets(examples[:count], state, trace)
    return count
