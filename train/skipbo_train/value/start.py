"""The weights that a run begins with."""

import numpy as np

import skipbo_agents
from skipbo_agents.champion import Champion
from skipbo_agents.champion.network import ENCODING, UNITS, layers
from skipbo_env.base.errors import shorten
from skipbo_env.kernels.state import Array
from skipbo_env.kernels.vectors import WIDTH
from skipbo_train.run.settings import RecipeError


def at_random(weights: Array, random: np.random.Generator, scale: float) -> None:
    units, named = int(weights[UNITS]), layers(weights)
    named["wide"][1:] = random.normal(0, 0.01 * scale, named["wide"][1:].shape)
    named["heads"][:, :units] = random.normal(0, (2 / units) ** 0.5, (units, WIDTH))
    named["heads"][:, -1] = random.normal(0, 0.1 * scale, WIDTH)
    if "endings" in named:
        _derive_endings(named["heads"], named["endings"])


def from_agent(weights: Array, name: str, players: int) -> None:
    """Copy a champion's network for so many players. Features that it lacks have no effect yet."""
    agent = skipbo_agents.load(name)
    if not isinstance(agent, Champion):
        raise RecipeError(
            f"start_from: {shorten(name)} has no value network; give champion-v1, champion-v2, "
            "or a run of a champion recipe"
        )
    given = agent.network(players)
    if given[UNITS] != weights[UNITS] or given[ENCODING] > weights[ENCODING]:
        raise RecipeError(
            f"start_from: {shorten(name)} has another shape than this recipe's network; set "
            f"units={int(given[UNITS])} and encoding={int(given[ENCODING]) + 1}"
        )
    old, new = layers(given), layers(weights)
    for layer, values in old.items():
        new[layer][: len(values)] = values
    if old.keys() != new.keys():
        new["heads"][-2:] = old["heads"][-2:]  # crowded tables begin like the other large ones
        _derive_endings(new["heads"], new["endings"])


def _derive_endings(heads: Array, endings: Array) -> None:
    """As a first guess, what the viewer gains in the race the other sides lose between them."""
    rows = heads.shape[1]
    endings[:, :rows] = heads
    endings[:2, rows:] = -heads[:2, -1:]
    endings[2:, rows:] = -heads[2:, -1:] / 3
