"""Plays the games of a task: in lockstep if every agent can, and else each by itself.

The referee holds the deals. Of users' code it runs only live agents, in their owner's process.
"""

import json
from collections import deque
from collections.abc import Generator, Hashable, Iterator
from contextlib import ExitStack, closing, suppress
from typing import Any, cast

import numpy as np

from skipbo_agents import notes
from skipbo_agents.arena.play import spool
from skipbo_agents.arena.play.clock import clock
from skipbo_agents.arena.play.forfeits import Forfeits
from skipbo_agents.arena.play.global_generators import (
    global_generators_kept,
    seed_global_generators,
)
from skipbo_agents.arena.play.hired import Hired
from skipbo_agents.arena.play.host import Setup
from skipbo_agents.arena.play.program_batch import ProgramBatch
from skipbo_agents.arena.play.scoring import Chunk, News, score
from skipbo_agents.arena.play.seats import Bell, LocalSeat, ProgramSeat
from skipbo_agents.arena.play.task import Played, Task, Traits
from skipbo_agents.copies import copy_of
from skipbo_agents.drivers import CallError, Driver, MoveLog, driver_for
from skipbo_agents.errors import ServerError
from skipbo_agents.execution.pool import Site
from skipbo_agents.programs.agent import ProgramFault
from skipbo_agents.programs.faults import Fault
from skipbo_agents.programs.program import Message, Question, fault_in, wait
from skipbo_agents.protocols import check_table, for_one_seat, is_async, is_compiled
from skipbo_env import SkipBoError, View
from skipbo_env.batch.game_batch import blank_batch
from skipbo_env.files import naming
from skipbo_env.game.legality import action_number, legal_number
from skipbo_env.kernel_access import states_of
from skipbo_env.kernels import many
from skipbo_env.kernels.state import PLAYING, Array

MOST_PROGRAMS = 32  # of one agent that takes few games at once, for the sake of `concurrency`
_ONLY_ROW = np.zeros(1, np.int64)

Playing = Generator[Question, None, Played]
"""A game in play. It yields each question that it must wait for."""


def try_out(task: Task, site: Site) -> Iterator[tuple[Traits | SkipBoError, News]]:
    """Load the task's one agent, in so many programs as its `concurrency`."""
    (entry,), contest = task.entries, task.contest
    setup = Setup(b"", contest.rules, contest.match, contest.load_seed, 1, 0, task.refuses_misfits)
    with Hired(entry, site, setup, task.launcher) as hired:
        found: Traits | SkipBoError
        try:
            if entry.is_program:
                found = hired.load(task.concurrency)
            else:
                found = Traits.of(agent := entry.agent_at(site))
                if task.refuses_misfits:
                    with naming(entry.name):
                        check_table(agent, contest.rules)
        except SkipBoError as error:
            found = error
        news = hired.news()
    yield found, news


def play(task: Task, site: Site) -> Iterator[Chunk]:
    """The task's games, in order. Those of agents that wait come a few at a time."""
    with Referee(task, site) as referee:
        waiting: list[Played] = []
        first, whole = task.games.start, task.contest.rotations
        for played in referee.play():
            waiting.append(played)
            games = range(first, first + sum(len(one.lengths) for one in waiting))
            ends = games.stop == task.games.stop or (task.debug and played.faults)
            if ends or (referee.waits and games.stop % whole == 0):
                yield score(task, games, waiting, referee.news())
                first, waiting = games.stop, []
            if ends:
                return


class Table:
    """Some games, with their moves so far and their faults."""

    def __init__(self, task: Task, count: int) -> None:
        self.games = blank_batch(count, task.contest.rules, task.contest.match)
        self.states, self.log = states_of(self.games), MoveLog(count)
        self.forfeits, self._agents = Forfeits(self.states), task.contest.agents
        self.drivers: dict[int, Driver] = {}  # by agent

    def deal(self, first: int, seeds: Array) -> None:
        self._first, self.log.lengths[:] = first, 0
        self.spent = np.zeros((self._agents, 1 + len(notes.USAGE)))
        self.notes: dict[str, Any] = {}
        self.forfeits.faults.clear()
        many.start(self.states, np.arange(len(seeds), dtype=np.int64), np.ascontiguousarray(seeds))

    def move(self, agent: int, rows: Array) -> None:
        """Only the time for moves that were made counts, since it is divided by their number."""
        forfeits, start = self.forfeits, clock()
        faults, failed_calls = len(forfeits.faults), forfeits.failed_calls
        self.drivers[agent].move(rows)
        if forfeits.failed_calls == failed_calls:
            made = 1 - (len(forfeits.faults) - faults) / len(rows)
            self.spent[agent, 0] += (clock() - start) * made

    def played(self) -> Played:
        faults = {self._first + row: fault for row, fault in self.forfeits.faults.items()}
        noted = {self._first: self.notes} if self.notes else {}
        return Played(self.log.joined(), self.log.lengths.tolist(), self.spent, faults, noted)


class Referee(ExitStack):
    def __init__(self, task: Task, site: Site) -> None:
        super().__init__()
        contest, games = task.contest, task.games
        self._task, self._site, self._rules = task, site, contest.rules
        self._seating, self._lanes = contest.seating(games), contest.lanes(games)
        self._deals, self._seeds = contest.seeds(games)
        # For the global generators. With fresh deals no seat's seed tells of another's.
        both = self._seeds[:, :1] ^ self._seeds[:, 1:2]
        self._shared = both.repeat(self._rules.players, 1) if contest.paired else self._seeds ^ 1
        self.waits = any(traits.games > 1 for traits in task.traits)
        self._width, seats = task.concurrency if self.waits else 1, np.bincount(self._seating[0])
        self._hired: dict[int, Hired] = {}
        self._local: dict[int, Any] = {}
        deals = range(games.start // contest.per_deal, -(-games.stop // contest.per_deal))
        for agent, (entry, traits) in enumerate(zip(task.entries, task.traits, strict=True)):
            if not entry.is_program:
                self._local[agent] = entry.agent_at(site)
                continue
            self._width = min(self._width, max(MOST_PROGRAMS * traits.games // seats[agent], 1))
            how = min(traits.games, task.concurrency), 0.9 * task.limit(agent) * task.stacks
            setup = Setup(b"", contest.rules, contest.match, contest.load_seed, *how, False)
            hired = Hired(entry, site, setup, task.launcher, (contest.stream, contest.seed), deals)
            self._hired[agent] = self.enter_context(hired)
        self._seeding = any(entry.live is not None for entry in task.entries)
        if not (self.waits or self._seeding):  # a deal's games have their own programs anyway
            self._width = min(task.cores, contest.per_deal)
        if self._seeding:
            self.enter_context(global_generators_kept())

    def news(self) -> list[News]:
        agents = range(len(self._task.entries))
        return [self._hired[one].news() if one in self._hired else News() for one in agents]

    def play(self) -> Iterator[Played]:
        if self._task.together:
            with suppress(ProgramFault):  # only one game at a time can tell which is to blame
                yield self._in_lockstep()
                return
            for hired in self._hired.values():
                hired.start_afresh()
        yield from self._each_by_itself()

    def _in_lockstep(self) -> Played:
        task, rows = self._task, np.arange(len(self._deals), dtype=np.int64)
        table = self._table(len(rows), self._local)
        tools = table.games, table.forfeits, table.log
        for agent, hired in self._hired.items():
            table.drivers[agent] = ProgramBatch(hired, self._lanes, task.limit(agent), *tools)
        table.deal(task.games.start, self._deals)
        if self._seeding:
            seed_global_generators(int(self._shared[0, 0]))
        for agent, driver in sorted(table.drivers.items()):
            seats = (seated := self._seating == agent).argmax(axis=1)
            driver.sit_down(rows, seated, self._seeds)
            more = [int(self._shared[0, seats[0]])] * (agent in self._hired)
            try:
                driver.restart(int(self._seeds[0, seats[0]]), *more)
            except CallError as failure:
                for row in np.flatnonzero(~table.games.is_over).tolist():
                    table.forfeits.add(row, int(seats[row]), failure.cause)
        going = True
        while going and not (table.forfeits.faults and task.debug):
            going = False
            for agent in range(len(table.drivers)):
                if len(due := table.drivers[agent].due()):
                    table.move(agent, due)
                    going = True
        return table.played()

    def _table(self, count: int, driven: dict[int, Any]) -> Table:
        table = Table(self._task, count)
        for number, agent in driven.items():
            table.drivers[number] = driver_for(agent, table.games, table.forfeits, table.log)
        return table

    def _each_by_itself(self) -> Iterator[Played]:
        task, done = self._task, dict(self._task.finished)
        compiled = {number: one for number, one in self._local.items() if is_compiled(one)}
        tables = [self._table(1, compiled) for _ in range(min(self._width, len(task.games)))]
        self._seat_local_agents(len(tables))
        to_play, alone = deque(game for game in task.games if game not in done), deque[int]()
        # By game: how it goes on, its table, and what it waits for.
        running: dict[int, tuple[Playing, Table, Question]] = {}
        lone: int | None = None

        @self.callback
        def abandon() -> None:
            for playing, *_ in running.values():
                playing.close()

        def go_on(game: int, playing: Playing, table: Table) -> None:
            try:
                running[game] = playing, table, next(playing)
            except StopIteration as end:
                running.pop(game, None)
                tables.append(table)
                if game != lone and any(fault.shared for _, fault in end.value.faults.values()):
                    alone.append(game)
                else:
                    spool.add(task.spool, game, done.setdefault(game, end.value))

        def next_game() -> int | None:
            """Each lane plays its games in order, so that a program's past follows no clock."""
            busy = () if self.waits else {game % task.contest.per_deal for game in running}
            return next((one for one in to_play if one % task.contest.per_deal not in busy), None)

        for due in task.games:
            while due not in done:
                if alone and not running:
                    lone, table = alone.popleft(), tables.pop()
                    go_on(lone, self._game(lone, table, again=True), table)
                elif tables and not (alone or lone in running or (new := next_game()) is None):
                    to_play.remove(new)
                    go_on(new, self._game(new, table := tables.pop()), table)
                else:
                    self._wait([question for *_, question in running.values()])
                    for game, (playing, table, question) in list(running.items()):
                        if question.reply is not None:
                            go_on(game, playing, table)
            yield done.pop(due)

    def _seat_local_agents(self, tables: int) -> None:
        """Each gets copies for all seats that it may hold at once, even if it entered twice."""
        held, self._idle = np.bincount(self._seating[0]), dict[int, list[Any]]()
        for number, agent in self._local.items():
            idle = self._idle.setdefault(id(agent), [])
            for _ in range(0 if is_compiled(agent) else tables * held[number]):
                own = for_one_seat(agent)
                idle.insert(0, copy_of(agent) if idle and own is agent else own)
        waits = any(map(is_async, self._local.values()))
        self._bell = self.enter_context(closing(Bell())) if waits else None

    def _wait(self, questions: list[Question]) -> None:
        for hired in self._hired.values():
            hired.check()
        if all(question.reply is None for question in questions):
            wait(questions, [self._bell.heard.fileno()] if self._bell else ())
        if self._bell:
            self._bell.silence()

    def _game(self, game: int, table: Table, again: bool = False) -> Playing:
        at = game - self._task.games.start
        agents, seats = self._seating[at].tolist(), dict[int, LocalSeat | ProgramSeat]()
        table.deal(game, self._deals[at : at + 1])
        if self._seeding:
            seed_global_generators(int(self._shared[at, 0]))
        for agent, driver in table.drivers.items():
            driver.sit_down(
                _ONLY_ROW, self._seating[at : at + 1] == agent, self._seeds[at : at + 1]
            )
        status, mover, winners = table.states["status"], table.states["mover"], None
        room = [notes.MOST_IN_A_GAME] * len(agents)
        try:
            started = {}
            for seat, agent in enumerate(agents):
                if agent not in table.drivers:
                    seats[seat] = self._seat(agent, (int(self._lanes[at, seat]), again))
                    seeds = int(self._seeds[at, seat]), int(self._shared[at, seat])
                    started[seat] = seats[seat].start(seat, *seeds)
            for seat, question in started.items():
                if question.reply is None:
                    yield question
                if not table.forfeits.faults:
                    self._has_failed(table, seat, question)
            while status.item(0) == PLAYING:
                if (seat := mover.item(0)) not in seats:
                    table.move(agents[seat], _ONLY_ROW)
                    continue
                question = seats[seat].act(View(self._rules, table.states, seat))
                if question.reply is None:
                    yield question
                if isinstance(question.reply, dict) and question.reply.get("note") is not None:
                    room[seat] -= _note(table, agents[seat], question.reply["note"], room[seat])
                if not self._has_failed(table, seat, question) and _make(table, seat, question):
                    table.spent[agents[seat], 0] += question.seconds
            winners = self._winners(table)
        finally:
            for one in reversed(seats.values()):
                one.end(winners)
        return table.played()

    def _seat(self, agent: int, lane: Hashable) -> LocalSeat | ProgramSeat:
        limit = self._task.limit(agent)
        if agent in self._hired:
            return ProgramSeat(self._hired[agent].free(lane), limit)
        return LocalSeat(self._idle[id(self._local[agent])], limit, self._bell)

    def _has_failed(self, table: Table, seat: int, question: Question) -> bool:
        reply = cast(Message | Fault, question.reply)
        if (fault := fault_in(reply)) is None:
            return False
        # In a contest, no entrant may stop the others.
        if "stop" in reply and not (self._task.contest.secret and question.program):
            raise ServerError(fault.detail)
        table.forfeits.add(0, seat, fault)
        return True

    def _winners(self, table: Table) -> list[int]:
        seats, sides = range(self._rules.players), self._rules.sides
        for loser, _ in table.forfeits.faults.values():
            return [seat for seat in seats if seat % sides != loser % sides]
        return list(table.games[0].winners)


def _note(table: Table, agent: int, note: Any, room: int) -> int:
    """Keep the note if there is room, and return how much it takes."""
    table.spent[agent, 1:] += notes.usage_in(note)
    size = len(json.dumps(note := notes.plain(note)))
    if size <= room:
        table.notes[str(table.log.lengths.item(0))] = note
    return size


def _make(table: Table, seat: int, question: Question) -> bool:
    states, log, action = table.states, table.log, cast(Message, question.reply).get("action")
    log.make_room()
    try:
        if not many.advance_if_legal(
            states, 0, action_number(states, action), log.lengths, log.actions
        ):
            legal_number(states, action)
    except SkipBoError as error:
        table.forfeits.add(0, seat, Fault("illegal", str(error)))
        return False
    return True
