"""The one way to have any kind of agent move in many games, with every move checked.

    driver = driver_for(agent, games)
    driver.sit_down(rows, seated, seeds)    # whenever new episodes begin in these rows
    driver.move(driver.due())               # until no row is due

The environments with opponents, the arena and `rollout` all work so.
"""

from collections.abc import Callable
from typing import Any
from weakref import WeakValueDictionary

import numpy as np

from skipbo_agents.answers import awaited, move_and_note
from skipbo_agents.copies import copy_of
from skipbo_agents.memory import Memory
from skipbo_agents.protocols import BatchCaller, check_table, is_batched, is_compiled, name_of
from skipbo_env import GameBatch, IllegalMoveError, Rules, View
from skipbo_env.batch.rows import action_numbers, masks_of, one_for_each
from skipbo_env.game.legality import action_number, legal_number
from skipbo_env.kernel_access import states_of
from skipbo_env.kernels import many, plans
from skipbo_env.kernels.state import Array
from skipbo_env.observations import Encoder


class CallError(Exception):
    """A supervisor's word that a call to an agent failed, and that the other games go on."""

    def __init__(self, cause: Any) -> None:
        self.cause = cause


class Supervisor:
    """How agents are called, and what follows a bad move. Here any failure stops the caller."""

    def __init__(self, role: str = "agent") -> None:
        self.role = role

    def admit(self, agent: Any, rules: Rules) -> None:
        check_table(agent, rules)

    def call(self, function: Callable[..., Any], *args: Any) -> Any:
        """Run an agent's code. It may raise CallError."""
        return function(*args)

    def blame(self, agent: Any, row: int, error: Exception) -> None:
        """The mover of this row failed. Raise, or end that game."""
        if not isinstance(error, IllegalMoveError):
            raise error
        raise IllegalMoveError(
            f"the {self.role} {name_of(agent)} made a bad move in game {row}: {error}"
        ) from None


class MoveLog:
    """The actions made in each game. With a width of 0, nothing is kept."""

    def __init__(self, games: int, width: int = 1024) -> None:
        self.actions = np.empty((games, width), np.int8)
        self.lengths = np.zeros(games, np.int64)

    def make_room(self) -> None:
        """For one more plan in every game."""
        width = self.actions.shape[1]
        if width and self.lengths.item(self.lengths.argmax()) + many.MAX_PLAN >= width:
            self.actions = np.concatenate([self.actions, np.empty_like(self.actions)], axis=1)

    def joined(self) -> bytes:
        """All games' actions, end to end."""
        return self.actions[np.arange(self.actions.shape[1]) < self.lengths[:, None]].tobytes()


class Driver:
    """An agent at some seats of a batch. `rows` is always an int64 array of distinct rows."""

    memory: Memory | None = None

    def __init__(
        self,
        agent: Any,
        games: GameBatch,
        supervisor: Supervisor | None = None,
        log: MoveLog | None = None,
    ) -> None:
        self.agent, self.games, self._states = agent, games, states_of(games)
        self._supervisor, self._log = supervisor or Supervisor(), log or MoveLog(0, 0)
        self._supervisor.admit(agent, games.rules)
        self.seated = np.zeros((len(games), games.rules.players), bool)
        self._seeds = np.zeros(self.seated.shape, np.uint64)

    def restart(self, seed: int) -> None:
        """The whole batch starts anew. A batched agent is reset here, once for all its games."""

    def sit_down(self, rows: Array, seated: Array, seeds: Array) -> None:
        """New episodes begin. `seated` and `seeds` have a row for each, and a column a seat."""
        self.seated[rows], self._seeds[rows] = seated, seeds

    def due(self) -> Array:
        """The rows in which it is to move."""
        rows = np.empty(len(self._states), np.int64)
        return rows[: many.list_due(self._states, self.seated, rows)]

    def move(self, rows: Array) -> None:
        """Make one action or more in each of these rows, which must be due."""
        raise NotImplementedError

    def _advance(self, rows: Array, numbers: Array, actions: Any) -> None:
        """One action in each row. `actions` are as the agent gave them."""
        log, refused = self._log, np.empty(len(rows), np.int64)
        log.make_room()
        count = many.advance_legal(self._states, rows, numbers, log.lengths, log.actions, refused)
        for place in refused[:count].tolist():
            self._refuse(int(rows[place]), actions[place])

    def _refuse(self, row: int, action: object) -> None:
        """Blame the agent for an action that a kernel found illegal, with the reason."""
        try:
            plain = action.item() if isinstance(action, np.generic) else action
            legal_number(self._states[row : row + 1], plain)
        except Exception as error:
            self._supervisor.blame(self.agent, row, error)


class CompiledDriver(Driver):
    """The agent's kernel plays whole turns."""

    def move(self, rows: Array) -> None:
        (plan, parameters), log = self.agent.compiled_plan(), self._log
        play, bot = plans.play_loop(), (plans.plan_pointer(plan), parameters, self._states)
        log.make_room()
        while True:
            place = play(*bot, rows, self.seated, self._seeds, log.lengths, log.actions)
            if place == plans.ALL_LEGAL:
                return
            row, rows = int(rows[place]), rows[place + 1 :]
            self._supervisor.blame(self.agent, row, IllegalMoveError("its plan is not legal"))


class BatchDriver(Driver):
    """One call to `act_batch` gives an action for every row."""

    def __init__(self, agent: Any, games: GameBatch, *args: Any) -> None:
        super().__init__(agent, games, *args)
        self._encoder = Encoder(agent.observation, games.rules, getattr(agent, "pad_seats", False))
        self._caller = BatchCaller(agent, self.seated.size)
        self.memory = self._caller.memory

    def restart(self, seed: int) -> None:
        if hasattr(self.agent, "reset"):
            self._supervisor.call(self.agent.reset, seed)

    def sit_down(self, rows: Array, seated: Array, seeds: Array) -> None:
        super().sit_down(rows, seated, seeds)
        if self.memory is not None:
            self.memory.forget(self._places(rows[:, None], np.arange(self.seated.shape[1])))

    def move(self, rows: Array) -> None:
        if not len(rows):
            return
        try:
            actions, numbers, places, state = self._supervisor.call(self._ask, rows)
        except CallError as failure:
            self._share_blame(rows, failure)
            return
        except IllegalMoveError as error:
            self._supervisor.blame(self.agent, int(rows[0]), error)
            return
        self._caller.keep(places, state)
        self._advance(rows, numbers, actions)

    def _ask(self, rows: Array) -> tuple[Any, Array, Array, Any]:
        states, seeds = self._states, None
        seats = states["mover"][rows].astype(np.int64)
        if self._caller.takes_seeds:
            seeds = np.empty(len(rows), np.uint64)
            plans.write_decision_seeds(states, rows, self._seeds, seeds)
        places = rows if self.memory is None else self._places(rows, seats)
        observations = self._encoder.many(states, rows, seats)
        actions, state = self._caller.ask(observations, masks_of(states, rows), places, seeds)
        actions = one_for_each(actions, len(rows))
        return actions, action_numbers(states, rows, actions, strict=False), places, state

    def _places(self, rows: Array, seats: Array) -> Array:
        """Where these seats are in the agent's memory."""
        places: Array = rows * self.seated.shape[1] + seats
        return places

    def _share_blame(self, rows: Array, failure: CallError) -> None:
        """A batch failed. Blame the games that fail alone too or, if none does, all of them."""
        alone = {}
        for place in range(len(rows) if len(rows) > 1 else 0):
            try:
                self._supervisor.call(self._ask, rows[place : place + 1])
            except CallError as own:
                alone[int(rows[place])] = own
        for row, error in (alone or dict.fromkeys(rows.tolist(), failure)).items():
            self._supervisor.blame(self.agent, row, error)


class PlainDriver(Driver):
    """`act` gets one view at a time. Each seat of each game has its own copy of the agent."""

    def __init__(self, agent: Any, *args: Any) -> None:
        super().__init__(agent, *args)
        self._copies: dict[tuple[int, int], Any] = {}
        self._players: dict[tuple[int, int], Any] = {}  # by row and seat

    def sit_down(self, rows: Array, seated: Array, seeds: Array) -> None:
        super().sit_down(rows, seated, seeds)
        resets = hasattr(self.agent, "reset")
        for row, taken, own_seeds in zip(*(a.tolist() for a in (rows, seated, seeds)), strict=True):
            # Copies go by order, not by seat, so that one game and one rival need only one agent.
            for order, seat in enumerate(seat for seat, mine in enumerate(taken) if mine):
                # Without `reset`, only a new copy is sure to be the agent as its owner has it now.
                if not resets or (row, order) not in self._copies:
                    alone = len(self._states) == sum(taken) == 1
                    self._copies[row, order] = self._player(not self._copies if resets else alone)
                player = self._players[row, seat] = self._copies[row, order]
                if resets:
                    awaited(player.reset(own_seeds[seat]))

    def _player(self, may_be_itself: bool) -> Any:
        if may_be_itself and _ORIGINALS.setdefault(id(self.agent), self) is self:
            return self.agent
        return copy_of(self.agent)

    def move(self, rows: Array) -> None:
        states, log, movers = self._states, self._log, self._states["mover"]
        log.make_room()
        for row in rows.tolist():
            game, seat = states[row : row + 1], movers.item(row)
            view = View(self.games.rules, game, seat)
            action = move_and_note(awaited(self._players[row, seat].act(view)))[0]
            try:
                number = action_number(game, action)
                if not many.advance_if_legal(states, row, number, log.lengths, log.actions):
                    legal_number(game, number)
            except IllegalMoveError as error:
                self._supervisor.blame(self.agent, row, error)


# Who plays with the caller's own object. Other drivers that are given it take copies.
_ORIGINALS: WeakValueDictionary[int, Driver] = WeakValueDictionary()


def driver_for(
    agent: Any, games: GameBatch, supervisor: Supervisor | None = None, log: MoveLog | None = None
) -> Driver:
    """The fastest driver for what `as_agent` returns. It steps `games` in place."""
    if is_compiled(agent):
        return CompiledDriver(agent, games, supervisor, log)
    return (BatchDriver if is_batched(agent) else PlainDriver)(agent, games, supervisor, log)
