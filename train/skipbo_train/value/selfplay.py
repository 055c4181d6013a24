"""Play a round's turns on frozen weights, and note an example wherever a learning seat waits."""

import numpy as np

from skipbo_agents.champion.choice import (
    choose,
    follow,
    hide_draw,
    judge,
    new_memory,
    write_actions,
)
from skipbo_agents.champion.network import REFINED, sigmoid
from skipbo_env.kernels.generator import derive
from skipbo_env.kernels.jit import allocating_kernel, copy_record, inline_kernel
from skipbo_env.kernels.many import MAX_PLAN
from skipbo_env.kernels.round import act
from skipbo_env.kernels.state import CUT_OFF, PLAYING, SLOTS, STATE, UNKNOWN, Array, State
from skipbo_env.kernels.views import redact
from skipbo_env.observations.features import describe
from skipbo_env.rules import MAX_PLAYERS
from skipbo_train.value.examples import note
from skipbo_train.value.luck import write_surprise

# What is kept of a round between the learner's turns.
ROUND = np.dtype(
    [
        ("count", "i8"),  # of examples
        ("generator", "u8"),  # for exploration
        ("learns", "u1", (MAX_PLAYERS,)),  # by seat
        ("kept", "i1", (MAX_PLAYERS, SLOTS)),  # each hand before its next draw
    ],
    align=True,
)


@inline_kernel
def _uniform(round_: State) -> float:
    round_.generator = derive(round_.generator, 0)
    return np.int64(round_.generator >> np.uint64(11)) / 2.0**53


@inline_kernel
def _pile_before_draw(view: State) -> int:
    """For a draw that was not watched: the size of the draw pile, or 0 if it may have run out."""
    reshuffled = view.recycled and view.completed_size == 0
    return 0 if reshuffled else view.draw_size + view.hand[view.viewer, UNKNOWN]


@allocating_kernel
def play_turns(
    state: State,
    round_: State,
    weights: Array,
    nodes: int,
    exploration: float,
    examples: Array,
    surprises: Array,
) -> None:
    """Play until the round ends, or a seat that doesn't learn is to move."""
    memory, own = new_memory(nodes, weights), np.empty(2, STATE)
    planned = np.empty(MAX_PLAN, np.int8)
    view, count, turn, could_draw = own[0], round_.count, -1, -1
    while state.status == PLAYING and round_.learns[state.mover]:
        if count + 2 > len(examples):
            state.status = CUT_OFF
            break
        seat, activations, lines = state.mover, memory.activations[0], memory.lines[0]
        redact(view, state, seat)
        if state.turn != turn:
            turn = state.turn
            copy_record(own[1], view)
            hide_draw(own[1], round_.kept[seat])
            could_draw = _pile_before_draw(own[1]) if could_draw < 0 else could_draw
            note(examples[count], own[1], activations, weights, judge(own[1], memory, weights))
            write_surprise(own[1], state, could_draw, surprises[count])
            count += 1
        line = best = choose(view, memory, weights, int(weights[REFINED]))
        if _uniform(round_) < exploration and memory.views[lines.node[best]].status == PLAYING:
            line = int(_uniform(round_) * lines.count)
        could_draw = state.draw_size
        for i in range(write_actions(memory, line, planned)):
            act(state, planned[i])
            follow(view, planned[i])
        for card in range(SLOTS):
            round_.kept[seat, card] = state.hand[seat, card]
        if state.status == PLAYING:
            describe(view, activations.description)
            note(examples[count], view, activations, weights, lines.score[line])
            examples[count].explored = line != best
            examples[count].best = sigmoid(lines.score[best])
            write_surprise(view, state, could_draw, surprises[count])
            count += 1
    round_.count = count
