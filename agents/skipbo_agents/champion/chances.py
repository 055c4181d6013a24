"""A seat's chance of winning in any position, from its view alone."""

import numpy as np

from skipbo_agents.champion.choice import choose, new_memory, result
from skipbo_agents.champion.lookahead import waiting_chance
from skipbo_agents.champion.network import REFINED, sigmoid
from skipbo_agents.search.turn import MAX_NODES
from skipbo_env.kernels.jit import allocating_kernel
from skipbo_env.kernels.state import PLAYING, STATE, Array, States
from skipbo_env.kernels.views import redact

_WAITING_SAMPLES = 16


@allocating_kernel
def write_round_chances(states: States, seats: Array, weights: Array, out: Array) -> None:
    """For the mover it is the best line's. A seat that waits plays on over a few fixed deals."""
    memory, views = new_memory(MAX_NODES, weights), np.empty(1, STATE)
    for row in range(len(states)):
        view = views[0]
        redact(view, states[row], seats[row])
        view.is_match = False
        if view.status != PLAYING:
            out[row] = result(view, view.viewer)
        elif view.mover == view.viewer:
            best = choose(view, memory, weights, int(weights[REFINED]))
            out[row] = sigmoid(memory.lines[0].score[best])
        else:
            out[row] = waiting_chance(view, weights, _WAITING_SAMPLES)
