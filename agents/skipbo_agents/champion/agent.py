"""The champion as an agent."""

import os
from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike

from skipbo_agents.champion.chances import write_round_chances
from skipbo_agents.champion.choice import choose, new_memory, write_actions
from skipbo_agents.champion.lookahead import look_ahead
from skipbo_agents.champion.network import (
    CANDIDATES,
    ENCODING,
    FOR_MATCH,
    REFINED,
    SAMPLES,
    network_at,
    networks,
)
from skipbo_agents.champion.storage import read_network, write_both
from skipbo_agents.compiled import CompiledAgent
from skipbo_agents.search.turn import MAX_NODES
from skipbo_env import GameBatch, SkipBoError
from skipbo_env.base.checks import one_of, whole_number
from skipbo_env.base.errors import shorten
from skipbo_env.files import FilePath
from skipbo_env.kernel_access import seats_of, states_of
from skipbo_env.kernels.generator import Word
from skipbo_env.kernels.jit import allocating_kernel
from skipbo_env.kernels.plans import Plan
from skipbo_env.kernels.state import Array, State

SHIPPED = Path(__file__).parents[1] / "trained" / "champion.safetensors"
_AIMS = ("round", "match")


@allocating_kernel
def plan(view: State, weights: Array, seed: Word, out: Array) -> int:
    network = network_at(view, weights)
    memory = new_memory(MAX_NODES, network)
    return write_actions(memory, choose(view, memory, network, int(network[REFINED])), out)


class Champion(CompiledAgent):
    """Searches the whole turn, and scores each line with a network learned in self-play.

    Level 2 also plays its best few lines on, over many deals of the hidden cards. `weights` is a
    file from a champion recipe, in place of the first champion's. With weights of the second
    encoding it plays a match to win the match, unless `aim` is "round".
    """

    name = "champion"

    def __init__(
        self, level: int = 1, weights: FilePath | None = None, aim: str | None = None
    ) -> None:
        super().__init__()
        self.level = whole_number("level", level, 1, 2)
        self._parameters = read_network(SHIPPED if weights is None else weights)
        foresees = self._parameters[ENCODING] > 0
        for_match = foresees if aim is None else one_of("aim", aim, _AIMS) == "match"
        if for_match and not foresees:
            raise SkipBoError(
                "these weights know only the round; for aim='match', use champion-v2, "
                "or train with encoding = 2"
            )
        for network in networks(self._parameters):
            network[[REFINED, CANDIDATES, SAMPLES, FOR_MATCH]] = 8, 5, 48, for_match
        given = {"level": self.level, "weights": weights and os.fspath(weights), "aim": aim}
        arguments = [f"{key}={value!r}" for key, value in given.items() if value not in (1, None)]
        self.name = f"champion({', '.join(arguments)})" if arguments else "champion"

    def value(self, games: GameBatch, seats: ArrayLike | None = None) -> Array:
        """For each row, the chance that the seat's side wins the round, or else the result.

        `seats` is one for all, one for each row, or the movers. Only the seat's view counts, and
        the level doesn't. A seat that is not to move costs some twenty times as much.
        """
        if not isinstance(games, GameBatch):
            raise SkipBoError(
                f"value takes a GameBatch, not {shorten(games)}; "
                "make one with GameBatch([game]), view.sample_games(1) or batch.games()"
            )
        chances, weights = np.empty(len(games)), self.network(games.rules.players)
        write_round_chances(states_of(games), seats_of(games, seats), weights, chances)
        return chances

    def network(self, players: int) -> Array:
        """The weights for a table, as the kernels take them: for the coach and the learner."""
        return networks(self._parameters)[0 if players == 2 else -1]

    @property
    def _plan(self) -> Plan:  # type: ignore[override]
        """Not kept in the agent, since a pickled kernel would compile anew."""
        return plan if self.level == 1 else look_ahead


def join(two: Champion, more: Champion, path: FilePath) -> None:
    """Write the weights of a champion that plays as `two` with two players, and else as `more`."""
    for given in (two, more):
        if not isinstance(given, Champion):
            raise SkipBoError(
                f"join takes two champions, not {shorten(given)}; "
                "give each as skipbo_agents.load(a run of a champion recipe)"
            )
        network = given.network(players=2)
        if given.level != 1 or (network[ENCODING] and not network[FOR_MATCH]):
            raise SkipBoError(
                f"a file holds no level and no aim, so join can't keep those of {given.name}; "
                "give them when you load the joined file"
            )
    if Path(path).suffix != ".safetensors":
        raise SkipBoError(f"weights are loaded by their ending; add .safetensors to {path}")
    write_both(two.network(players=2), more.network(players=3), path)
