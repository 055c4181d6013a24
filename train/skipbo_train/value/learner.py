"""Play a batch of rounds on frozen weights, on all cores or a cluster, then learn from it."""

import os
from collections.abc import Mapping, Sequence
from concurrent.futures import Executor, ThreadPoolExecutor
from contextlib import ExitStack
from typing import Annotated, Literal

import numpy as np
from pydantic import Field

from skipbo_agents.champion.choice import MAX_REFINED
from skipbo_agents.champion.network import (
    BLOCK,
    ENCODINGS,
    MAX_UNITS,
    REFINED,
    WINDOW,
    blank_weights,
)
from skipbo_agents.champion.storage import to_tensors
from skipbo_agents.execution import cluster
from skipbo_agents.search.turn import MAX_NODES
from skipbo_env import Game, Rules, SkipBoError
from skipbo_env.kernel_access import states_of
from skipbo_env.kernels.state import Array
from skipbo_train.run.learner import Checkpoint
from skipbo_train.run.settings import Recipe, Share
from skipbo_train.value import luck, start
from skipbo_train.value.descent import fit
from skipbo_train.value.examples import EXAMPLE, MOST_EXAMPLES, set_targets
from skipbo_train.value.selfplay import play_round

_WARM_UP = 5  # updates, while Adam learns how large the gradients are
_STREAM = 0x76616C75  # keeps these deals apart from any others made from the same seed


class Settings(Recipe):
    """A step is one round of self-play."""

    threads: Annotated[int, Field(ge=0, le=256)] = 0
    """0 is one for each core. The weights don't depend on it."""
    device: Literal["cpu"] = "cpu"
    encoding: Annotated[int, Field(ge=1, le=len(ENCODINGS))] = 1
    start_from: str | None = None
    """A champion, a run's folder or a weights file. Without it, the weights start at random."""
    units: Annotated[int, Field(ge=BLOCK, le=MAX_UNITS, multiple_of=BLOCK)] = 192
    games_per_update: Annotated[int, Field(ge=1, le=100_000)] = 240
    batch_size: Annotated[int, Field(ge=1, le=10**7)] = 512
    learning_rate: Annotated[float, Field(gt=0, le=0.1)] = 5e-4
    anneal_to: Share = 0.02
    weight_decay: Share = 0.03
    td_lambda: Share = 0.5
    remove_luck: bool = False
    average_over: Annotated[int, Field(ge=0, le=10**9)] = 0
    """The agent is a running mean of the weights over about this many rounds."""
    nodes: Annotated[int, Field(ge=2, le=MAX_NODES)] = 200
    refined: Annotated[int, Field(ge=0, le=MAX_REFINED)] = 2
    window: Annotated[float, Field(ge=0, le=100)] = 0
    """Self-play skips lines that seem this many stock cards worse than the best. 0 skips none."""


def play_rounds(
    deals: Sequence[tuple[Rules, int]], weights: Array, model: Array, nodes: int, td_lambda: float
) -> tuple[bytes, Array]:
    """The rounds' examples in order, and each round's sums for the model of luck."""
    examples, parts = np.zeros(MOST_EXAMPLES, EXAMPLE), []
    surprises = np.empty((MOST_EXAMPLES, luck.TERMS), np.float32)
    sums = np.zeros((len(deals), *luck.SUMS))
    # A cluster's copies may be read-only.
    weights, model = (np.require(array, requirements=["C", "W"]) for array in (weights, model))
    for index, (rules, seed) in enumerate(deals):
        game = states_of(Game(rules, seed))
        count = play_round(game, weights, nodes, examples, surprises)
        luck.set_luck(examples[:count], surprises, game[0], model, sums[index])
        set_targets(examples[:count], game[0], td_lambda)
        parts.append(examples[:count].tobytes())
    return b"".join(parts), sums


class Learner:
    def __init__(self, settings: Settings, scheduler: str | None = None) -> None:
        self._settings, self._tables = settings, settings.all_rules()
        self.steps = 0
        names = ("weights", "mean", "square")  # the latter two are Adam's
        shape = settings.units, settings.encoding - 1
        self._arrays = {name: blank_weights(*shape) for name in names}
        self._gradient, self._luck = blank_weights(*shape), np.zeros(luck.MODEL)
        if settings.average_over:
            self._arrays["average"] = blank_weights(*shape)
        if settings.remove_luck:
            self._arrays["luck"] = self._luck
        self._resources = ExitStack()
        self._executor: Executor
        if scheduler is None:
            threads = settings.threads or os.cpu_count() or 1
            self._executor = self._resources.enter_context(ThreadPoolExecutor(threads))
            self._tasks = 8 * threads  # small, so that no thread is left waiting for long
        else:  # one for each worker, since each is sent the weights
            self._executor, self._tasks = self._resources.enter_context(cluster.connect(scheduler))

    def _initialise(self) -> None:
        """Not done for a run that resumes, so that `start_from` may be gone by then."""
        settings, weights = self._settings, self._arrays["weights"]
        if settings.start_from is None:
            start.at_random(weights, self._random(-1))
        else:
            start.from_agent(weights, settings.start_from)
        weights[[REFINED, WINDOW]] = settings.refined, settings.window

    def _random(self, step: int) -> np.random.Generator:
        return np.random.default_rng([_STREAM, self._settings.seed, step + 1])

    def update(self) -> Mapping[str, float]:
        settings, random = self._settings, self._random(self.steps)
        if self.steps == 0:
            self._initialise()
        games = min(settings.games_per_update, settings.steps - self.steps)
        examples, sums = self._play(random.integers(2**63, size=games).tolist())
        warm = min(1, (self.steps / settings.games_per_update + 1) / _WARM_UP)
        left = 1 - (1 - settings.anneal_to) * self.steps / settings.steps
        rate = settings.learning_rate * warm * left
        weights, mean, square, *_ = self._arrays.values()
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
        if settings.average_over:
            share = min(1, games / min(settings.average_over, self.steps))
            self._arrays["average"] += share * (weights - self._arrays["average"])
        metrics = {
            "train/value_loss": error,
            "train/learning_rate": rate,
            "rollout/positions_per_game": len(examples) / games,
        }
        if settings.remove_luck:
            metrics["train/noise_left"] = luck.refit(self._luck, sums)
        return metrics

    def _play(self, seeds: list[int]) -> tuple[Array, Array]:
        settings, tables = self._settings, self._tables
        deals = [(tables[(self.steps + i) % len(tables)], seed) for i, seed in enumerate(seeds)]
        share = -(-len(deals) // self._tasks)
        arguments = self._arrays["weights"], self._luck, settings.nodes, float(settings.td_lambda)
        tasks = [
            self._executor.submit(play_rounds, deals[first : first + share], *arguments)
            for first in range(0, len(deals), share)
        ]
        parts, sums = zip(*(task.result() for task in tasks), strict=True)
        return np.frombuffer(b"".join(parts), EXAMPLE), np.concatenate(sums).sum(axis=0)

    def state(self) -> Checkpoint:
        return dict(self._arrays), {"steps": self.steps}

    def restore(self, state: Checkpoint) -> None:
        for name, array in self._arrays.items():
            array[:] = state[0][name]
        self.steps = state[1]["steps"]

    def weights(self) -> Checkpoint:
        return to_tensors(self._arrays.get("average", self._arrays["weights"]))

    def close(self) -> None:
        self._resources.close()
