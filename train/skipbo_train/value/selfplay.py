"""Play rounds on frozen weights, and turn them into examples."""

import numpy as np

from skipbo_agents.champion.choice import (
    choose,
    describe,
    follow,
    hide_draw,
    judge,
    new_memory,
    write_actions,
)
from skipbo_agents.champion.network import REFINED
from skipbo_env.kernels.jit import allocating_kernel, copy_record
from skipbo_env.kernels.many import MAX_PLAN
from skipbo_env.kernels.round import act
from skipbo_env.kernels.state import PLAYING, SLOTS, STATE, Array, States
from skipbo_env.kernels.views import redact
from skipbo_env.rules import HAND_SIZE, MAX_PLAYERS
from skipbo_train.value.examples import note
from skipbo_train.value.luck import write_surprise


@allocating_kernel
def play_round(game: States, weights: Array, nodes: int, examples: Array, surprises: Array) -> int:
    """Play a dealt round. Write an example for each point where a seat waits; return how many."""
    memory, own = new_memory(nodes), np.empty(2, STATE)
    planned, kept = np.empty(MAX_PLAN, np.int8), np.zeros((MAX_PLAYERS, SLOTS), np.int8)
    state, view, count, turn = game[0], own[0], 0, -1
    could_draw = state.draw_size + HAND_SIZE
    while state.status == PLAYING and count + 2 <= len(examples):
        seat, activations, lines = state.mover, memory.activations[0], memory.lines[0]
        redact(view, state, seat)
        if state.turn != turn:
            turn = state.turn
            copy_record(own[1], view)
            hide_draw(own[1], kept[seat])
            note(examples[count], own[1], activations, weights, judge(own[1], memory, weights))
            write_surprise(own[1], state, could_draw, surprises[count])
            count += 1
        best = choose(view, memory, weights, int(weights[REFINED]))
        could_draw = state.draw_size
        for i in range(write_actions(memory, best, planned)):
            act(state, planned[i])
            follow(view, planned[i])
        for card in range(SLOTS):
            kept[seat, card] = state.hand[seat, card]
        if state.status == PLAYING:
            describe(view, activations, weights)
            note(examples[count], view, activations, weights, lines.score[best])
            write_surprise(view, state, could_draw, surprises[count])
            count += 1
    return count
