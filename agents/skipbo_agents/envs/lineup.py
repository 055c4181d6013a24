"""Who sits where in each game of a batch."""

from bisect import bisect_right
from collections.abc import Iterator, Mapping, Sequence
from itertools import count, takewhile
from typing import Any, NamedTuple

import numpy as np

from skipbo_agents.drivers import Driver, Supervisor, driver_for
from skipbo_agents.envs.kernels import LEARNER, list_next
from skipbo_agents.loading import as_agent
from skipbo_agents.memory import Memory
from skipbo_env import GameBatch
from skipbo_env.base.errors import SkipBoError, shorten
from skipbo_env.kernel_access import states_of
from skipbo_env.kernels.state import Array

SEEDS = 2**32  # every generator accepts these, NumPy's legacy one included


class _Opponent(NamedTuple):
    given: Any  # how the caller named it
    driver: Driver


class _Pool(NamedTuple):
    """One value of `opponents`. A choice is drawn where a random number falls among the limits."""

    given: Any
    choices: list[Any]
    fields: list[list[int]]
    limits: list[float]


class Lineup:
    """Draws each game's opponents, and has them move."""

    def __init__(self, opponents: Any, games: GameBatch) -> None:
        self._games, self._states = games, states_of(games)
        shape = (len(games), games.rules.players)
        self._opponents: dict[int, _Opponent] = {}
        self._numbers = np.full(shape, LEARNER, np.int64)  # keys of `_opponents`
        self._pools: list[_Pool] = []
        self._pool_of = np.zeros(len(games), np.int64)
        self._due = np.empty(len(games), np.int64)
        self.met: list[Any] = [None] * len(games)
        self.seeds = np.zeros(shape, np.uint64)
        self.shared_seed = 0  # for an agent that plays many games at once
        self.offer(opponents)

    def offer(self, opponents: Any, games: Array | None = None) -> None:
        """These games, or all, draw from these from now on. Games in play keep their opponents."""
        pool = opponents if isinstance(opponents, Mapping) else None
        shares = np.ones(1) if pool is None else _shares(pool)
        choices = [opponents] if pool is None else list(pool)
        fields = [self._field(choice) for choice in choices]
        pools = [*self._pools, _Pool(opponents, choices, fields, np.cumsum(shares)[:-1].tolist())]
        self._pool_of[slice(None) if games is None else games] = len(pools) - 1
        used, self._pool_of = np.unique(self._pool_of, return_inverse=True)
        self._pools = [pools[number] for number in used]
        needed = {number for one in self._pools for field in one.fields for number in field}
        needed.update(np.unique(self._numbers).tolist())
        self._opponents = {n: one for n, one in self._opponents.items() if n in needed}

    def offered(self, game: int) -> Any:
        """The `opponents` from which this game's next deal draws."""
        return self._pools[int(self._pool_of[game])].given

    def _field(self, choice: Any) -> list[int]:
        """The players' numbers, in turn order from the learner."""
        others = self._games.rules.players - 1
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
        driver = driver_for(as_agent(given), self._games, Supervisor("opponent"))
        driver.restart(self.shared_seed)
        number = next(n for n in count() if n not in self._opponents)
        self._opponents[number] = _Opponent(given, driver)
        return number

    def restart(self, shared_seed: int) -> None:
        self.shared_seed = shared_seed
        for opponent in self._opponents.values():
            opponent.driver.restart(shared_seed)

    def draw(self, games: Array, learners: Array, generator: np.random.Generator) -> None:
        """Seat opponents around the learners. `generator` must be unrelated to the deals."""
        draws, fields = generator.random(len(games)).tolist(), []
        self.seeds[games] = generator.integers(SEEDS, size=(len(games), self.seeds.shape[1]))
        for game, number, draw in zip(
            games.tolist(), self._pool_of[games].tolist(), draws, strict=True
        ):
            pool = self._pools[number]
            drawn = bisect_right(pool.limits, draw)
            self.met[game] = pool.choices[drawn]
            fields.append(pool.fields[drawn])
        self._seat(games, learners, fields)

    def restore(self, met: Sequence[Any], learners: Array, seeds: Array) -> None:
        fields = [self._field(choice) for choice in met]
        self.met, self.seeds[:] = list(met), seeds
        self._seat(np.arange(len(met), dtype=np.int64), learners, fields)

    def _seat(self, games: Array, learners: Array, fields: list[list[int]]) -> None:
        turned = [
            field[-learner:] + field[:-learner]
            for field, learner in zip(fields, learners.tolist(), strict=True)
        ]
        numbers = np.array(turned, np.int64).reshape(len(games), self.seeds.shape[1])
        self._numbers[games], seeds = numbers, self.seeds[games]
        for number, opponent in self._opponents.items():
            opponent.driver.sit_down(games, numbers == number, seeds)

    def play(self) -> None:
        """Let the opponents move, until each game waits for the learner or is over."""
        while True:
            number, due = list_next(self._states, self._numbers, self._due)
            if number == LEARNER:
                return
            self._opponents[number].driver.move(self._due[:due])

    def driver_at(self, game: int, seat: int) -> Driver:
        return self._opponents[self._numbers.item(game, seat)].driver

    def memories(self) -> dict[str, Array]:
        """The states of the recurrent opponents, as plain arrays."""
        return {
            f"{name}_{part}": array
            for name, memory in self._named_memories()
            for part, array in enumerate(memory.arrays())
        }

    def restore_memories(self, saved: Mapping[str, Array]) -> None:
        for name, memory in self._named_memories():
            keys = takewhile(saved.__contains__, (f"{name}_{part}" for part in count()))
            if arrays := [saved[key] for key in keys]:
                memory.restore(arrays)

    def _named_memories(self) -> Iterator[tuple[str, Memory]]:
        """Named by the first seat that the agent holds, since its number may differ next time."""
        for _, driver in self._opponents.values():
            if driver.memory is not None and driver.seated.any():
                yield f"memory_{driver.seated.argmax()}", driver.memory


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
