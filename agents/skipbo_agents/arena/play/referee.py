"""Plays the games of a task: all at once if every agent can, and else one by one."""

import time
from collections.abc import Callable, Iterator
from contextlib import nullcontext
from typing import Any

import numpy as np

from skipbo_agents.arena.play.global_generators import (
    global_generators_kept,
    seed_global_generators,
)
from skipbo_agents.arena.play.task import Played, Task
from skipbo_agents.arena.play.timed_calls import BATCH, CALLING, IDLE, LOADING, Fault, Timer
from skipbo_agents.drivers import (
    CallError,
    CompiledDriver,
    Driver,
    MoveLog,
    SeatDriver,
    Supervisor,
    driver_for,
)
from skipbo_agents.protocols import Agent, for_one_seat, is_batched, is_compiled
from skipbo_env import IllegalMoveError
from skipbo_env.batch.game_batch import blank_batch
from skipbo_env.kernel_access import states_of
from skipbo_env.kernels import many
from skipbo_env.kernels.state import PLAYING, Array, States

_ONLY_ROW = np.zeros(1, np.int64)


def play(task: Task, timer: Timer) -> Iterator[Played]:
    ours = all(entry.is_ours for entry in task.entries)
    with nullcontext() if ours else global_generators_kept():
        referee = Referee(task, timer, seeding=not ours)
        if not task.games:
            yield Played(b"", [], np.zeros(task.contest.agents), together=referee.together)
        elif referee.together:
            yield referee.play_together()
        else:
            for game in range(len(task.games)):
                yield (played := referee.play_one(game))
                if played.faults and task.debug:
                    return


class _Forfeits(Supervisor):
    """Calls agents through the timer. One that fails forfeits that game only."""

    def __init__(self, timer: Timer, states: States) -> None:
        super().__init__()
        self._timer, self._states = timer, states
        self.faults: dict[int, tuple[int, Fault]] = {}  # by row: the seat and its fault
        self.failed_calls = 0

    def call(self, seat: int | None, moves: int, function: Callable[..., Any], *args: Any) -> Any:
        answer = self._timer.call(BATCH if seat is None else CALLING + seat, moves, function, *args)
        if isinstance(answer, Fault):
            self.failed_calls += 1
            raise CallError(answer, may_be_one_game=answer.cause == "error")
        return answer

    def blame(self, agent: Any, row: int, error: Exception) -> None:
        self.add(row, int(self._states["mover"][row]), error)

    def add(self, row: int, seat: int, error: Exception) -> None:
        if isinstance(error, CallError):
            fault = error.cause
        else:
            fault = Fault.illegal(error) if isinstance(error, IllegalMoveError) else Fault.of(error)
        self.faults[row] = (seat, fault)
        many.forfeit(self._states, np.array([row], np.int64))  # `scoring` names the loser


class Referee:
    """Seats the agents, has each move in its turn, and times them."""

    def __init__(self, task: Task, timer: Timer, seeding: bool) -> None:
        contest = task.contest
        self.task, self.timer, self.seeding, self.rules = task, timer, seeding, contest.rules
        self.seating = contest.seating(task.games)
        self.deals, self.seeds = contest.seeds(task.games)
        agents = self._load()
        self.together = not task.one_by_one and all(
            is_compiled(first) or is_batched(first) for first, *_ in agents
        )
        count = max(len(task.games), 1) if self.together else 1
        self.games, self.log = blank_batch(count, self.rules, contest.match), MoveLog(count)
        self.states = states_of(self.games)
        self.forfeits = _Forfeits(timer, self.states)
        # By entry: one for all its seats, or else one for each.
        self.drivers = [
            [self._driver(agent) for agent in (own[:1] if self.together else own)] for own in agents
        ]
        for driver, *_ in self.drivers:
            driver.move(_ONLY_ROW[:0])  # so that compiling is not timed as a move

    def _load(self) -> list[list[Agent]]:
        """By entry, an agent for each of its seats."""
        contest, agents = self.task.contest, list[list[Agent]]()
        seed = contest.load_seed if self.seeding else None
        for index, seats in enumerate(np.bincount(contest.seating(range(1))[0])):
            self.timer.note(bytes([LOADING + index]))
            taken = [agent for own in agents for agent in own]
            agents.append(self.task.entries[index].make(seats, taken, seed, contest.hides_seed))
        self.timer.note(bytes([IDLE]))
        return agents

    def _driver(self, agent: Agent) -> Driver:
        if self.together or is_compiled(agent):
            return driver_for(agent, self.games, self.forfeits, self.log)
        return SeatDriver(for_one_seat(agent), self.games, self.forfeits, self.log)

    def _deal(self, first: int) -> Array:
        """Begin the task's games from this one, one in each row. Return the rows."""
        self.timer.new_game()
        if self.seeding:
            seed_global_generators(int(self.seeds[first, 0] ^ self.seeds[first, 1]))
        self.forfeits.faults.clear()
        self._first, self.seconds, self.log.lengths[:] = first, [0.0] * len(self.drivers), 0
        rows = np.arange(len(self.states), dtype=np.int64)
        many.start(self.states, rows, np.ascontiguousarray(self.deals[first : first + len(rows)]))
        return rows

    def _move(self, entry: int, driver: Driver, rows: Array) -> None:
        """Only the time for moves that were made counts, since it is divided by their number."""
        if isinstance(driver, CompiledDriver):
            start = time.perf_counter()
            driver.move(rows)
            self.seconds[entry] += time.perf_counter() - start
            return
        forfeits = self.forfeits
        faults, failed_calls = len(forfeits.faults), forfeits.failed_calls
        driver.move(rows)
        if forfeits.failed_calls == failed_calls:
            made = len(rows) - (len(forfeits.faults) - faults)
            self.seconds[entry] += self.timer.seconds * made / len(rows)

    def _played(self) -> Played:
        lengths, seconds = self.log.lengths.tolist(), np.array(self.seconds)
        games = self.task.games[self._first :]
        faults = {games[row]: fault for row, fault in self.forfeits.faults.items()}
        return Played(self.log.joined(), lengths, seconds, faults, self.together)

    def play_one(self, game: int) -> Played:
        rows, entries = self._deal(game), self.seating[game].tolist()
        waiting, seats = [iter(own) for own in self.drivers], np.eye(len(entries), dtype=bool)
        drivers = [next(waiting[entry]) for entry in entries]
        for seat, driver in enumerate(drivers):
            try:
                driver.sit_down(rows, seats[seat : seat + 1], self.seeds[game : game + 1])
            except CallError as failure:
                self.forfeits.add(0, seat, failure)
                break
        status, mover, log, noted = self.states["status"], self.states["mover"], self.log, 0
        while status.item(0) == PLAYING:
            seat = mover.item(0)
            self._move(entries[seat], drivers[seat], rows)
            length = log.lengths.item(0)
            self.timer.note(log.actions[0, noted:length].tobytes())
            noted = length
        return self._played()

    def play_together(self) -> Played:
        rows, drivers = self._deal(0), [own[0] for own in self.drivers]
        for entry, driver in enumerate(drivers):
            seated = self.seating == entry
            seats = seated.argmax(axis=1)
            driver.sit_down(rows, seated, self.seeds)
            try:
                driver.restart(int(self.seeds[0, seats[0]]))
            except CallError as failure:
                for row in np.flatnonzero(~self.games.is_over).tolist():
                    self.forfeits.add(row, int(seats[row]), failure)
        going = True
        while going and not (self.forfeits.faults and self.task.debug):
            going = False
            for entry, driver in enumerate(drivers):
                if len(due := driver.due()):
                    self._move(entry, driver, due)
                    going = True
        return self._played()
