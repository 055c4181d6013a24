"""The learner's opponents. Those that beat it are drawn more often."""

from collections.abc import Callable
from typing import Any

import numpy as np

from skipbo_agents.weights import Tensors
from skipbo_env import Observation
from skipbo_env.kernels.state import Array
from skipbo_train.ppo.settings import Settings
from skipbo_train.run.folder import within
from skipbo_train.run.learner import Checkpoint
from skipbo_train.run.settings import CURRENT, PAST

MEMORY = 500  # games, over which an opponent's win rate is averaged
LEAST_RATE = 0.02  # so that a beaten opponent is still met, and its rate stays current


class Copy:
    """A place in the league for a copy of the learner. It plays all its games in one batch."""

    def __init__(self, name: str, observation: str | Observation, pad_seats: bool) -> None:
        self.name, self.observation, self.pad_seats = name, observation, pad_seats
        self.tensors: Tensors = {}
        self.agent: Any = None

    def act_batch(self, observations: Any, masks: Array) -> Any:
        return self.agent.act_batch(observations, masks)


class League:
    def __init__(
        self,
        settings: Settings,
        observation: str | Observation,
        make_agent: Callable[[Tensors], Any],
    ) -> None:
        self._settings, self._make_agent = settings, make_agent
        self._current = Copy(CURRENT, observation, settings.pad_seats)
        self._past: list[Copy] = []
        self._weights: dict[str | Copy, float] = {}
        for name, weight in settings.opponents.items():
            if name == PAST:
                names = (f"{PAST}_{place}" for place in range(settings.snapshots))
                self._past = [Copy(one, observation, settings.pad_seats) for one in names]
                self._weights |= dict.fromkeys(self._past, weight / len(self._past))
            else:
                self._weights[self._current if name == CURRENT else name] = weight
        self.members = list(self._weights)
        self._places = {member: place for place, member in enumerate(self._weights)}
        self._snapshots = 0
        # Each starts with one win in two games, which real games soon outweigh.
        self._games, self._rates = np.full(len(self._weights), 2), np.full(len(self._weights), 0.5)

    def shares(self) -> dict[str | Copy, float]:
        """Each member's share of the games that start now."""
        hardness = np.maximum(self._rates, LEAST_RATE) ** self._settings.hardness
        weights = np.array(list(self._weights.values())) * hardness
        return dict(zip(self._weights, (weights / weights.sum()).tolist(), strict=True))

    def record(self, member: str | Copy, learner_won: bool) -> None:
        place = self._places[member]
        self._games[place] = min(self._games[place] + 1, MEMORY)
        self._rates[place] += ((not learner_won) - self._rates[place]) / self._games[place]

    def follow(self, tensors: Tensors, steps: int) -> None:
        """Bring `current` up to date, and put a snapshot in place of the oldest if one is due."""
        if self._current in self._weights:
            self._fill(self._current, tensors)
        for copy in self._past:
            if copy.agent is None:
                self._fill(copy, tensors)
        if self._past and steps // self._settings.snapshot_every > self._snapshots:
            self._snapshots = steps // self._settings.snapshot_every
            copy = self._past[self._snapshots % len(self._past)]
            self._fill(copy, tensors)
            self._games[self._places[copy]], self._rates[self._places[copy]] = 2, 0.5

    def _fill(self, copy: Copy, tensors: Tensors) -> None:
        copy.tensors, copy.agent = tensors, self._make_agent(tensors)

    def metrics(self) -> dict[str, float]:
        metrics: dict[str, float] = {}
        for (member, share), rate in zip(self.shares().items(), self._rates, strict=True):
            name = member if isinstance(member, str) else member.name
            metrics |= {f"league/win_rate/{name}": 1 - rate, f"league/share/{name}": share}
        return metrics

    def state(self) -> Checkpoint:
        arrays = {"games": self._games, "rates": self._rates}
        for copy in self._past:
            arrays |= {f"{copy.name}/{name}": array for name, array in copy.tensors.items()}
        return arrays, {"snapshots": self._snapshots}

    def restore(self, state: Checkpoint) -> None:
        arrays, self._snapshots = state[0], state[1]["snapshots"]
        self._games, self._rates = arrays["games"].copy(), arrays["rates"].copy()
        for copy in self._past:
            self._fill(copy, within(arrays, f"{copy.name}/"))
