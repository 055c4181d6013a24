"""Play a batch of rounds on frozen weights, on all cores or a cluster, then learn from it."""

from collections import defaultdict
from collections.abc import Mapping
from contextlib import ExitStack
from functools import partial

import numpy as np

from skipbo_agents.arena.play.entry import enter
from skipbo_agents.champion.network import REFINED, WINDOW, blank_weights
from skipbo_agents.champion.storage import to_tensors
from skipbo_agents.execution import in_worker, open_pool, usable_cores
from skipbo_env import SkipBoError
from skipbo_env.kernels.state import Array
from skipbo_train.run.learner import Checkpoint
from skipbo_train.run.settings import CURRENT
from skipbo_train.value import luck, start
from skipbo_train.value.descent import fit
from skipbo_train.value.examples import EXAMPLE
from skipbo_train.value.rounds import Deal, Play, play_rounds
from skipbo_train.value.settings import Settings

_WARM_UP = 5  # updates, while Adam learns how large the gradients are
_STREAM = 0x76616C75  # keeps these deals apart from any others made from the same seed
_TOGETHER = 10  # rounds against a fixed agent, whose moves may depend on its batch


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
        fixed = {name: enter(name) for name in settings.opponents if name != CURRENT}
        if scheduler is not None:
            fixed = {name: entry.for_cluster() for name, entry in fixed.items()}
        self._resources = ExitStack()
        pool = open_pool(settings.threads or usable_cores(), scheduler, fixed)
        self._pool = self._resources.enter_context(pool)
        self._on_cluster = scheduler is not None

    def _initialise(self) -> None:
        """Not done for a run that resumes, so that `start_from` may be gone by then."""
        settings, weights = self._settings, self._arrays["weights"]
        if settings.start_from is None:
            start.at_random(weights, self._random(-1), settings.start_scale)
        else:
            start.from_agent(weights, settings.start_from, max(t.players for t in self._tables))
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

    def _deal(self, seeds: list[int]) -> list[list[Deal]]:
        """The rounds in tasks. Their order doesn't depend on the number of workers."""
        tables, shares = self._tables, self._settings.opponents
        chances = np.array(list(shares.values())) / sum(shares.values())
        opponents = np.random.default_rng(seeds).choice(list(shares), len(seeds), p=chances)
        groups: dict[object, list[Deal]] = defaultdict(list)
        for index, (seed, opponent) in enumerate(zip(seeds, opponents.tolist(), strict=True)):
            deal = Deal(tables[(self.steps + index) % len(tables)], seed, opponent)
            groups[CURRENT if opponent == CURRENT else (opponent, deal.rules)].append(deal)
        # Here, small tasks leave no thread waiting. On a cluster, each task is sent the weights.
        workers = self._pool.size()
        tasks, count = [], workers * (1 if self._on_cluster or workers == 1 else 8)
        for key, deals in groups.items():
            size = -(-len(deals) // count) if key == CURRENT else _TOGETHER
            tasks += [deals[first : first + size] for first in range(0, len(deals), size)]
        return tasks

    def _play(self, seeds: list[int]) -> tuple[Array, Array]:
        settings = self._settings
        shares = float(settings.exploration), float(settings.td_lambda)
        play = Play(self._arrays["weights"], self._luck, settings.nodes, *shares)
        work = partial(play_rounds, play)
        work = partial(in_worker, {}, work) if self._on_cluster else work
        tasks = self._pool.in_order(work, self._deal(seeds))
        parts, sums = zip(*(played for task in tasks for played in task), strict=True)
        return np.frombuffer(b"".join(parts), EXAMPLE), np.sum(sums, axis=0)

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
