"""The three ways in which an agent moves in many games: compiled, in batches, or one by one."""

import copy
from typing import Any
from weakref import WeakValueDictionary

import numpy as np

from skipbo_agents.loading import as_agent
from skipbo_agents.protocols import is_batched, is_compiled, name_of
from skipbo_env.errors import IllegalMoveError, SkipBoError
from skipbo_env.kernels.state import Array
from skipbo_env.legality import action_number
from skipbo_env.observations import Encoder
from skipbo_env.tables import Tables


class Opponent:
    """An agent at a batch's tables. `given` is how the caller named it."""

    def __init__(self, given: Any, agent: Any, tables: Tables) -> None:
        self.given, self.agent, self.tables = given, agent, tables

    def restart(self, seed: int) -> None:
        """The whole batch starts anew."""

    def sit_down(self, games: Array, seated: Array, seeds: Array) -> None:
        """New games begin. The other two have a row for each of them, and a column a seat."""

    def move(self, games: Array, seated: Array, seeds: Array) -> None:
        """Make one action or more in `games`. The other two have a row for every game."""
        raise NotImplementedError

    def _step(self, games: Array, actions: Any) -> None:
        try:
            self.tables.step(games, actions)
        except IllegalMoveError as error:
            raise self._blame(error) from None

    def _blame(self, error: IllegalMoveError) -> IllegalMoveError:
        return IllegalMoveError(f"the opponent {name_of(self.agent)} made a bad move: {error}")


class _Compiled(Opponent):
    def move(self, games: Array, seated: Array, seeds: Array) -> None:
        self.agent._play(self.tables.states, seated, seeds, np.zeros(seated.shape, np.int64))


class _Batched(Opponent):
    def __init__(self, given: Any, agent: Any, tables: Tables) -> None:
        super().__init__(given, agent, tables)
        self._encoder = Encoder(agent.observation, tables.rules, getattr(agent, "pad_seats", False))

    def restart(self, seed: int) -> None:
        if hasattr(self.agent, "reset"):
            self.agent.reset(seed)

    def move(self, games: Array, seated: Array, seeds: Array) -> None:
        observations = self.tables.observe(self._encoder, games)
        self._step(games, self.agent.act_batch(observations, self.tables.masks(games)))


class _OneByOne(Opponent):
    """An agent with `reset` may have memory, so each seat of each game gets its own copy."""

    def __init__(self, given: Any, agent: Any, tables: Tables) -> None:
        super().__init__(given, agent, tables)
        self._players: dict[tuple[int, int], Any] = {}

    def sit_down(self, games: Array, seated: Array, seeds: Array) -> None:
        if not hasattr(self.agent, "reset"):
            return
        for row, seat in np.argwhere(seated).tolist():
            # Keyed by order, not by seat, so that one game and one rival need only one agent.
            place = (int(games[row]), int(seated[row, :seat].sum()))
            if place not in self._players:
                self._players[place] = self._new_player()
            self._players[place].reset(int(seeds[row, seat]))

    def _new_player(self) -> Any:
        if _ORIGINALS.setdefault(id(self.agent), self) is self and not self._players:
            return self.agent
        try:
            return copy.deepcopy(self.agent)
        except Exception as error:
            raise SkipBoError(
                f"the opponent {name_of(self.agent)} has reset(), so each game needs a copy of it, "
                f"and copy.deepcopy failed: {error}; give its class a __deepcopy__ method"
            ) from error

    def move(self, games: Array, seated: Array, seeds: Array) -> None:
        tables, actions = self.tables, np.empty(len(games), np.int64)
        movers = tables.states["mover"][games].tolist()
        for row, (game, seat) in enumerate(zip(games.tolist(), movers, strict=True)):
            place = (game, seated[game, :seat].tolist().count(True))
            action = self._players.get(place, self.agent).act(tables.view(game, seat))
            try:
                actions[row] = action_number(tables.states[game : game + 1], action)
            except IllegalMoveError as error:
                raise self._blame(error) from None
        self._step(games, actions)


# Who plays with the caller's own object. Other environments that are given it take copies.
_ORIGINALS: WeakValueDictionary[int, Opponent] = WeakValueDictionary()


def make_opponent(given: Any, tables: Tables) -> Opponent:
    agent = as_agent(given)
    if is_compiled(agent):
        return _Compiled(given, agent, tables)
    if is_batched(agent):
        return _Batched(given, agent, tables)
    return _OneByOne(given, agent, tables)
