"""The learner's opponents. Those that beat it are drawn more often."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np

from skipbo_agents.weights import Tensors
from skipbo_env import Observation, Rules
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


Member = str | Copy


class League:
    def __init__(
        self,
        settings: Settings,
        observation: str | Observation,
        make_agent: Callable[[Tensors], Any],
    ) -> None:
        self._settings, self._make_agent = settings, make_agent
        self._current = Copy(CURRENT, observation, settings.pad_seats)
        lessons = settings.lessons()
        named = [name for lesson in (lessons[-1], *lessons) for name in lesson.opponents]
        self._past = [
            Copy(f"{PAST}_{place}", observation, settings.pad_seats)
            for place in range(settings.snapshots if PAST in named else 0)
        ]
        self._partner = self._members_for(settings.partner)[0]
        # Everyone whom any stage meets, so that snapshots and win rates last from one to the next.
        self.members = list(self._by_member(dict.fromkeys(named, 1)))
        self._places = {member: place for place, member in enumerate(self.members)}
        self.meet(lessons[0].opponents)
        self._snapshots = 0
        # Each starts with one win in two games, which real games soon outweigh.
        self._games, self._rates = np.full(len(self.members), 2), np.full(len(self.members), 0.5)

    def _members_for(self, name: str) -> Sequence[Member]:
        return {PAST: self._past, CURRENT: [self._current]}.get(name) or [name]

    def _by_member(self, weights: Mapping[str, float]) -> dict[Member, float]:
        return {
            member: weight / len(self._members_for(name))
            for name, weight in weights.items()
            for member in self._members_for(name)
        }

    def meet(self, opponents: Mapping[str, float]) -> None:
        """Draw from these, by their weights, from now on."""
        self._weights = self._by_member(opponents)

    def shares(self) -> dict[Member, float]:
        """Each member's share of the games that start now."""
        rates = self._rates[[self._places[member] for member in self._weights]]
        hardness = np.maximum(rates, LEAST_RATE) ** self._settings.hardness
        weights = np.array(list(self._weights.values())) * hardness
        return dict(zip(self._weights, (weights / weights.sum()).tolist(), strict=True))

    def offer(self, rules: Rules) -> dict[Any, float]:
        """The `opponents` of a batch with these rules."""
        return {self.seated(member, rules): share for member, share in self.shares().items()}

    def seated(self, member: Member, rules: Rules) -> Any:
        """The member for all other seats, or with a partner a tuple of who sits in each."""
        if not (self._partner and rules.partners):
            return member
        rivals = [member] * (rules.sides - 1)
        return (*rivals, self._partner, *rivals)

    def place_of(self, seated: Any) -> int:
        """The place in `members` of what `seated` returned."""
        return self._places[seated[0] if isinstance(seated, tuple) else seated]

    def record(self, seated: Any, learner_won: bool) -> None:
        place = self.place_of(seated)
        self._games[place] = min(self._games[place] + 1, MEMORY)
        self._rates[place] += ((not learner_won) - self._rates[place]) / self._games[place]

    def follow(self, tensors: Tensors, steps: int) -> None:
        """Bring `current` up to date, and put a snapshot in place of the oldest if one is due."""
        if self._current in (*self.members, self._partner):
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
        for member, share in self.shares().items():
            rate = self._rates[self._places[member]]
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
