"""Who sits where in each game of a batch."""

from collections.abc import Mapping
from itertools import count
from typing import Any

import numpy as np

from skipbo_agents.envs.kernels import LEARNER, find_due
from skipbo_agents.envs.opponents import Opponent, make_opponent
from skipbo_env.errors import SkipBoError, shorten
from skipbo_env.kernels.state import Array
from skipbo_env.tables import Tables


class Lineup:
    """Draws each game's opponents, and has them move."""

    def __init__(self, opponents: Any, tables: Tables) -> None:
        self._tables = tables
        self._opponents: dict[int, Opponent] = {}
        shape = (len(tables), tables.rules.players)
        self._numbers = np.full(shape, LEARNER, np.int64)  # keys of `_opponents`
        self._seeds = np.zeros(shape, np.uint64)
        self._due = np.empty(len(tables), np.int64)
        self._seated: dict[int, Array] = {}
        self._chance = np.random.default_rng(0)
        self.offer(opponents)

    def offer(self, opponents: Any) -> None:
        """Draw from these from now on. Games in play keep their opponents."""
        pool = opponents if isinstance(opponents, Mapping) else None
        shares = np.ones(1) if pool is None else _shares(pool)
        choices = [opponents] if pool is None else list(pool)
        fields = np.array([[LEARNER, *map(self._number, self._by_seat(one))] for one in choices])
        self._choices, self._fields, self._limits = choices, fields, np.cumsum(shares)[:-1]
        needed = {*fields.ravel().tolist(), *np.unique(self._numbers).tolist()}
        self._opponents = {n: one for n, one in self._opponents.items() if n in needed}

    def _by_seat(self, choice: Any) -> list[Any]:
        others = self._tables.rules.players - 1
        agents = list(choice) if isinstance(choice, list | tuple) else [choice]
        if len(agents) not in (1, others):
            raise SkipBoError(
                f"{others + 1} players leave {others} of the seats to opponents, and the list has "
                f"{len(agents)}; give one agent for all seats, a list with one for each, or "
                "shares to draw from, such as {'greedy': 3, 'random': 1}"
            )
        return agents * (others // len(agents))

    def _number(self, given: Any) -> int:
        for number, known in self._opponents.items():
            if known.given is given or (isinstance(given, str) and known.given == given):
                return number
        opponent = make_opponent(given, self._tables)
        opponent.restart(int(self._draw_seeds(())))
        number = next(n for n in count() if n not in self._opponents)
        self._opponents[number] = opponent
        return number

    def restart(self, chance: np.random.Generator) -> None:
        """`chance` must be unrelated to the deals, since agents get their seeds from it."""
        self._chance = chance
        for opponent in self._opponents.values():
            opponent.restart(int(self._draw_seeds(())))

    def _draw_seeds(self, shape: tuple[int, ...]) -> Array:
        # Every generator accepts 32 bits, NumPy's legacy one included.
        return self._chance.integers(2**32, size=shape, dtype=np.uint64)

    def seat(self, games: Array, learners: Array) -> list[Any]:
        """Draw opponents for new games, around the learner's seats. Return them as given."""
        players = self._tables.rules.players
        drawn = np.searchsorted(self._limits, self._chance.random(len(games)), side="right")
        after_learner = (np.arange(players) - learners[:, None]) % players
        numbers, seeds = (
            self._fields[drawn[:, None], after_learner],
            self._draw_seeds(after_learner.shape),
        )
        self._numbers[games], self._seeds[games] = numbers, seeds
        self._seated.clear()
        for number, opponent in self._opponents.items():
            opponent.sit_down(games, numbers == number, seeds)
        return [self._choices[choice] for choice in drawn.tolist()]

    def play(self) -> None:
        """Let the opponents move, until each game waits for the learner or is over."""
        while (number := find_due(self._tables.states, self._numbers, self._due)) != LEARNER:
            if number not in self._seated:
                self._seated[number] = self._numbers == number
            games = (self._due == number).nonzero()[0]
            self._opponents[number].move(games, self._seated[number], self._seeds)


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
