"""Who sits where in each game of a batch."""

from collections.abc import Mapping, Sequence
from itertools import count
from typing import Any

import numpy as np

from skipbo_agents.envs.kernels import LEARNER, find_due
from skipbo_agents.envs.opponents import Opponent, make_opponent
from skipbo_env.errors import SkipBoError, shorten
from skipbo_env.kernels.state import Array
from skipbo_env.tables import Tables

SEEDS = 2**32  # every generator accepts these, NumPy's legacy one included


class Lineup:
    """Draws each game's opponents, and has them move."""

    def __init__(self, opponents: Any, tables: Tables) -> None:
        self._tables = tables
        shape = (len(tables), tables.rules.players)
        self._opponents: dict[int, Opponent] = {}
        self._numbers = np.full(shape, LEARNER, np.int64)  # keys of `_opponents`
        self._seated: dict[int, Array] = {}
        self._due = np.empty(len(tables), np.int64)
        self.met: list[Any] = [None] * len(tables)
        self.seeds = np.zeros(shape, np.uint64)
        self.shared_seed = 0  # for an agent that plays many games at once
        self.offer(opponents)

    def offer(self, opponents: Any) -> None:
        """Draw from these from now on. Games in play keep their opponents."""
        pool = opponents if isinstance(opponents, Mapping) else None
        shares = np.ones(1) if pool is None else _shares(pool)
        choices = [opponents] if pool is None else list(pool)
        self._fields = np.array([self._field(choice) for choice in choices])
        self._choices, self._limits = choices, np.cumsum(shares)[:-1]
        needed = {*self._fields.ravel().tolist(), *np.unique(self._numbers).tolist()}
        self._opponents = {n: one for n, one in self._opponents.items() if n in needed}

    def _field(self, choice: Any) -> list[int]:
        """The players' numbers, in turn order from the learner."""
        others = self._tables.rules.players - 1
        agents = list(choice) if isinstance(choice, list | tuple) else [choice]
        if len(agents) not in (1, others):
            raise SkipBoError(
                f"{others + 1} players leave {others} of the seats to opponents, and the list has "
                f"{len(agents)}; give one agent for all seats, a list with one for each, or "
                "shares to draw from, such as {'greedy': 3, 'random': 1}"
            )
        return [LEARNER, *map(self._number, agents * (others // len(agents)))]

    def _number(self, given: Any) -> int:
        for number, known in self._opponents.items():
            if known.given is given or (isinstance(given, str) and known.given == given):
                return number
        opponent = make_opponent(given, self._tables)
        opponent.restart(self.shared_seed)
        number = next(n for n in count() if n not in self._opponents)
        self._opponents[number] = opponent
        return number

    def restart(self, shared_seed: int) -> None:
        self.shared_seed = shared_seed
        for opponent in self._opponents.values():
            opponent.restart(shared_seed)

    def draw(self, games: Array, learners: Array, generator: np.random.Generator) -> None:
        """Seat opponents around the learners. `generator` must be unrelated to the deals."""
        drawn = np.searchsorted(self._limits, generator.random(len(games)), side="right")
        self.seeds[games] = generator.integers(SEEDS, size=(len(games), self.seeds.shape[1]))
        for game, choice in zip(games.tolist(), drawn.tolist(), strict=True):
            self.met[game] = self._choices[choice]
        self._seat(games, learners, self._fields[drawn])

    def restore(self, met: Sequence[Any], learners: Array, seeds: Array) -> None:
        fields = np.array([self._field(choice) for choice in met])
        self.met, self.seeds[:] = list(met), seeds
        self._seat(self._tables.all, learners, fields)

    def _seat(self, games: Array, learners: Array, fields: Array) -> None:
        players = self._tables.rules.players
        numbers = np.take_along_axis(fields, (np.arange(players) - learners[:, None]) % players, 1)
        self._numbers[games] = numbers
        self._seated.clear()
        for number, opponent in self._opponents.items():
            opponent.sit_down(games, numbers == number, self.seeds[games])

    def play(self) -> None:
        """Let the opponents move, until each game waits for the learner or is over."""
        while (number := find_due(self._tables.states, self._numbers, self._due)) != LEARNER:
            if number not in self._seated:
                self._seated[number] = self._numbers == number
            games = (self._due == number).nonzero()[0]
            self._opponents[number].move(games, self._seated[number], self.seeds)


def _shares(pool: Mapping[Any, Any]) -> Array:
    try:
        weights = np.array([float(weight) for weight in pool.values()])
    except (TypeError, ValueError):
        weights = np.zeros(0)
    if not (np.isfinite(weights).all() and (weights >= 0).all() and weights.sum() > 0):
        raise SkipBoError(
            "opponents' shares must be numbers from 0 up, and not all 0, such as "
            f"{{'greedy': 3, 'random': 1}}; not {shorten(pool)}"
        )
    shares: Array = weights / weights.sum()
    return shares
