"""`random` picks uniformly among the legal actions."""

from skipbo_agents.compiled import CompiledAgent
from skipbo_env.kernels.actions import ACTIONS, write_mask
from skipbo_env.kernels.generator import Word, below
from skipbo_env.kernels.jit import kernel
from skipbo_env.kernels.state import Array, State


@kernel
def plan(view: State, parameters: Array, seed: Word, out: Array) -> int:
    write_mask(view, view.mover, out)
    count = 0
    for action in range(ACTIONS):  # turn the mask into a list, in place
        legal = out[action]
        out[count] = action
        count += legal
    out[0] = out[below(seed, count)]
    return 1


class Random(CompiledAgent):
    """Picks uniformly among the legal actions."""

    name = "random"
    _plan = staticmethod(plan)
