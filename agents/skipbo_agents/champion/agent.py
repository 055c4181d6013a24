"""The champion as an agent."""

from pathlib import Path
from typing import Any

from skipbo_agents.champion.choice import choose, new_memory, write_actions
from skipbo_agents.champion.lookahead import deep_plan
from skipbo_agents.champion.network import CANDIDATES, REFINED, SAMPLES
from skipbo_agents.champion.storage import read_network
from skipbo_agents.compiled import CompiledAgent
from skipbo_agents.search.turn import MAX_NODES
from skipbo_env.checks import whole_number
from skipbo_env.files import FilePath
from skipbo_env.kernels.generator import Word
from skipbo_env.kernels.jit import allocating_kernel
from skipbo_env.kernels.state import Array, State

SHIPPED = Path(__file__).parents[1] / "trained" / "champion.safetensors"


@allocating_kernel
def plan(view: State, weights: Array, seed: Word, out: Array) -> int:
    memory = new_memory(MAX_NODES)
    return write_actions(memory, choose(view, memory, weights, int(weights[REFINED])), out)


_PLANS = {1: plan, 2: deep_plan}


class Champion(CompiledAgent):
    """Searches the whole turn, and scores each line with a network learned in self-play.

    Level 2 also plays its best few lines on, over many deals of the hidden cards. `weights` is a
    file from the `champion` recipe, in place of the shipped one.
    """

    name = "champion"

    def __init__(self, level: int = 1, weights: FilePath | None = None) -> None:
        super().__init__()
        self.level = whole_number("level", level, 1, 2)
        self._plan = _PLANS[self.level]
        self._parameters = read_network(SHIPPED if weights is None else weights)
        self._parameters[[REFINED, CANDIDATES, SAMPLES]] = 8, 5, 48

    @property
    def network(self) -> Array:
        """The weights as the kernels take them, for the coach and the learner."""
        return self._parameters

    def __getstate__(self) -> dict[str, Any]:
        """A pickled kernel would compile anew."""
        return {key: value for key, value in vars(self).items() if key != "_plan"}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        self._plan = _PLANS[self.level]

    def __repr__(self) -> str:
        return self.name if self.level == 1 else f"{self.name}(level={self.level})"
