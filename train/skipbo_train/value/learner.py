"""Play a batch of rounds on frozen weights, on all cores or a cluster, then learn from it."""

import os
from collections.abc import Mapping, Sequence
from concurrent.futures import Executor, ThreadPoolExecutor
from contextlib import ExitStack
from typing import Annotated, Literal

import numpy as np
from pydantic import Field

from skipbo_agents.champion.choice import MAX_REFINED
from skipbo_agents.champion.network import BLOCK, MAX_UNITS, REFINED, blank_weights, layers
from skipbo_agents.champion.storage import to_tensors
from skipbo_agents.execution import cluster
from skipbo_agents.search.turn import MAX_NODES
from skipbo_env import Game, Rules, SkipBoError
from skipbo_env.kernel_access import states_of
from skipbo_env.kernels.floats import WIDTH
from skipbo_env.kernels.state import Array
from skipbo_train.run.learner import Checkpoint
from skipbo_train.run.settings import Recipe, Share
from skipbo_train.value.descent import fit
from skipbo_train.value.selfplay import EXAMPLE, MOST_EXAMPLES, play_round

_WARM_UP = 5  # updates, while Adam learns how large the gradients are
_STREAM = 0x76616C75  # keeps these deals apart from any others made from the same seed


class Settings(Recipe):
    """A step is one round of self-play."""

    threads: Annotated[int, Field(ge=0, le=256)] = 0
    """0 is one for each core. The weights don't depend on it."""
    device: Literal["cpu"] = "cpu"
    units: Annotated[int, Field(ge=BLOCK, le=MAX_UNITS, multiple_of=BLOCK)] = 192
    games_per_update: Annotated[int, Field(ge=1, le=100_000)] = 240
    batch_size: Annotated[int, Field(ge=1, le=10**7)] = 512
    learning_rate: Annotated[float, Field(gt=0, le=0.1)] = 5e-4
    anneal_to: Share = 0.02
    weight_decay: Share = 0.03
    td_lambda: Share = 0.5
    nodes: Annotated[int, Field(ge=2, le=MAX_NODES)] = 200
    refined: Annotated[int, Field(ge=0, le=MAX_REFINED)] = 2


def play_rounds(
    deals: Sequence[tuple[Rules, int]], weights: Array, nodes: int, td_lambda: float
) -> bytes:
    """The rounds' examples, in order."""
    examples, parts = np.zeros(MOST_EXAMPLES, EXAMPLE), []
    weights = np.require(weights, requirements=["C", "W"])  # a cluster's copy may be read-only
    for rules, seed in deals:
        count = play_round(states_of(Game(rules, seed)), weights, nodes, td_lambda, examples)
        parts.append(examples[:count].tobytes())
    return b"".join(parts)


class Learner:
    def __init__(self, settings: Settings, scheduler: str | None = None) -> None:
        self._settings, self._tables = settings, settings.all_rules()
        self.steps = 0
        names = ("weights", "mean", "square")  # the latter two are Adam's
        self._arrays = {name: blank_weights(settings.units) for name in names}
        self._gradient = blank_weights(settings.units)
        self._initialise(self._arrays["weights"])
        self._resources = ExitStack()
        self._executor: Executor
        if scheduler is None:
            threads = settings.threads or os.cpu_count() or 1
            self._executor = self._resources.enter_context(ThreadPoolExecutor(threads))
            self._tasks = 8 * threads  # small, so that no thread is left waiting for long
        else:  # one for each worker, since each is sent the weights
            self._executor, self._tasks = self._resources.enter_context(cluster.connect(scheduler))

    def _initialise(self, weights: Array) -> None:
        random, units = self._random(-1), self._settings.units
        wide, heads = layers(weights).values()
        wide[1:] = random.normal(0, 0.01, wide[1:].shape)
        heads[:, :units] = random.normal(0, (2 / units) ** 0.5, (units, WIDTH))
        heads[:, -1] = random.normal(0, 0.1, WIDTH)
        weights[REFINED] = self._settings.refined

    def _random(self, step: int) -> np.random.Generator:
        return np.random.default_rng([_STREAM, self._settings.seed, step + 1])

    def update(self) -> Mapping[str, float]:
        settings, random = self._settings, self._random(self.steps)
        games = min(settings.games_per_update, settings.steps - self.steps)
        examples = self._play(random.integers(2**63, size=games).tolist())
        warm = min(1, (self.steps / settings.games_per_update + 1) / _WARM_UP)
        left = 1 - (1 - settings.anneal_to) * self.steps / settings.steps
        rate = settings.learning_rate * warm * left
        weights, mean, square = self._arrays.values()
        # One pass only: a round's positions are so alike that a second learns them by heart.
        error = fit(
            examples,
            random.permutation(len(examples)),
            settings.batch_size,
            rate,
            settings.weight_decay,
            weights,
            self._gradient,
            mean,
            square,
        )
        if not np.isfinite(error):
            raise SkipBoError("the network diverged; train again with a lower learning_rate")
        self.steps += games
        return {
            "train/value_loss": error,
            "train/learning_rate": rate,
            "rollout/positions_per_game": len(examples) / games,
        }

    def _play(self, seeds: list[int]) -> Array:
        settings, tables = self._settings, self._tables
        deals = [(tables[(self.steps + i) % len(tables)], seed) for i, seed in enumerate(seeds)]
        share = -(-len(deals) // self._tasks)
        arguments = self._arrays["weights"], settings.nodes, float(settings.td_lambda)
        tasks = [
            self._executor.submit(play_rounds, deals[first : first + share], *arguments)
            for first in range(0, len(deals), share)
        ]
        return np.frombuffer(b"".join(task.result() for task in tasks), EXAMPLE)

    def state(self) -> Checkpoint:
        return dict(self._arrays), {"steps": self.steps}

    def restore(self, state: Checkpoint) -> None:
        for name, array in self._arrays.items():
            array[:] = state[0][name]
        self.steps = state[1]["steps"]

    def weights(self) -> Checkpoint:
        return to_tensors(self._arrays["weights"])

    def close(self) -> None:
        self._resources.close()
