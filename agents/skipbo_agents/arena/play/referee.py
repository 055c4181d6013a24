"""Plays the games of a task: all at once if every agent can, and else one by one."""

import random
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from typing import Any

import numpy as np

from skipbo_agents.arena.play.task import Played, Task
from skipbo_agents.arena.play.timed_calls import BATCH, CALLING, IDLE, LOADING, Fault, Watch
from skipbo_agents.protocols import Agent, is_batched, is_compiled
from skipbo_env import IllegalMoveError, View
from skipbo_env.kernels import many, single
from skipbo_env.kernels.actions import ACTIONS
from skipbo_env.kernels.state import PLAYING, Array, States
from skipbo_env.legality import action_number, make_action
from skipbo_env.observations import Encoder
from skipbo_env.tables import Tables

_LOG_WIDTH = 1024  # actions of a game, at first


def play(task: Task, watch: Watch) -> Iterator[Played]:
    ours = all(entry.is_ours for entry in task.entries)
    with nullcontext() if ours else _global_generators_kept():
        referee = Referee(task, watch, seeding=not ours)
        if not task.games:
            yield Played(b"", [], np.zeros(task.contest.agents), together=referee.together)
        elif referee.together:
            yield referee.play_together()
        else:
            for game in range(len(task.games)):
                yield (played := referee.play_one(game))
                if played.faults and task.debug:
                    return


class Referee:
    def __init__(self, task: Task, watch: Watch, seeding: bool) -> None:
        contest = task.contest
        self.task, self.watch, self.seeding, self.rules = task, watch, seeding, contest.rules
        self.seating = contest.seating(task.games)
        self.deals, self.seeds = contest.seeds(task.games)
        self.tables = Tables(max(len(task.games), 1), self.rules, contest.match)
        self.tables.deal(self.tables.all[: len(task.games)], self.deals)
        self.agents: list[list[Agent]] = []  # by entry, one for each of its seats
        for index, seats in enumerate(np.bincount(contest.seating(range(1))[0])):
            watch.note(bytes([LOADING + index]))
            self._seed_globals(contest.seed % 2**32)
            taken = [agent for agents in self.agents for agent in agents]
            self.agents.append(task.entries[index].make(seats, taken))
        watch.note(bytes([IDLE]))
        firsts = [agents[0] for agents in self.agents]
        for agent in filter(is_compiled, firsts):  # so that compiling is not timed as a move
            none = self.seeds[:0]
            agent._play(self.tables.states[:0], none.astype(bool), none, none.astype(np.int64))
        self.together = not task.one_by_one and all(is_compiled(a) or is_batched(a) for a in firsts)

    def _seed_globals(self, seed: int) -> None:
        """An agent that draws from a global generator then plays alike on any worker."""
        if self.seeding:
            random.seed(seed)
            np.random.seed(seed)
            if "torch" in sys.modules:
                sys.modules["torch"].default_generator.manual_seed(seed)

    def play_one(self, game: int) -> Played:
        self.watch.new_game()
        actions, seconds = bytearray(), np.zeros(len(self.agents))
        fault = self._play_to_the_end(game, actions, seconds)
        faults = {self.task.games[game]: fault} if fault else {}
        return Played(bytes(actions), [len(actions)], seconds, faults)

    def _play_to_the_end(
        self, game: int, actions: bytearray, seconds: Array
    ) -> tuple[int, Fault] | None:
        states, seeds = self.tables.states[game : game + 1], self.seeds[game : game + 1]
        entries, waiting = self.seating[game].tolist(), [iter(agents) for agents in self.agents]
        agents: list[Any] = [next(waiting[entry]) for entry in entries]
        compiled = list(map(is_compiled, agents))
        self._seed_globals(int(seeds[0, 0] ^ seeds[0, 1]))
        for seat, agent in enumerate(agents):
            if not compiled[seat] and hasattr(agent, "reset"):
                reset = self.watch.call(CALLING + seat, 1, agent.reset, int(seeds[0, seat]))
                if isinstance(reset, Fault):
                    return seat, reset
        seated = [self.seating[game : game + 1] == entry for entry in entries]
        log, status, mover = np.empty((1, _LOG_WIDTH), np.int8), states["status"], states["mover"]
        while status[0] == PLAYING:
            seat = int(mover[0])
            if compiled[seat]:
                counts, start = np.zeros(seeds.shape, np.int64), time.perf_counter()
                agents[seat]._play(states, seated[seat], seeds, counts, log)
                seconds[entries[seat]] += time.perf_counter() - start
                made = log[0, : counts.sum()].tobytes()
            else:
                view = View(self.rules, states, seat)
                action = self.watch.call(CALLING + seat, 1, agents[seat].act, view)
                seconds[entries[seat]] += self.watch.seconds
                number = action if isinstance(action, Fault) else self._step(states, action)
                if isinstance(number, Fault):
                    return seat, number
                made = bytes([number])
            actions += made
            self.watch.note(made)
        return None

    def _step(self, states: States, action: object) -> int | Fault:
        try:
            number = action_number(states, action)
            if make_action(states, number) == single.ROUND_OVER and self.tables.match:
                single.finish_round(states)
        except IllegalMoveError as error:
            return Fault.illegal(error)
        except Exception as error:  # from the action's own `__index__` or `__repr__`
            return Fault.of(error)
        return number

    def play_together(self) -> Played:
        tables, count = self.tables, len(self.tables)
        self.watch.new_game()
        self._seed_globals(int(self.seeds[0, 0] ^ self.seeds[0, 1]))
        self.faults: dict[int, tuple[int, Fault]] = {}
        self.counts = np.zeros((count, self.rules.players), np.int64)
        self.log = np.empty((count, _LOG_WIDTH), np.int8)
        agents: list[Any] = [agents[0] for agents in self.agents]
        seated = [self.seating == entry for entry in range(len(agents))]
        encoders = [
            self._prepare(agent, seats) for agent, seats in zip(agents, seated, strict=True)
        ]
        seconds, status = np.zeros(len(agents)), tables.states["status"]
        while (status == PLAYING).any() and not (self.faults and self.task.debug):
            for entry, (agent, encoder) in enumerate(zip(agents, encoders, strict=True)):
                self._widen_log()
                start = time.perf_counter()
                if is_compiled(agent):
                    agent._play(tables.states, seated[entry], self.seeds, self.counts, self.log)
                elif encoder is not None:
                    mine = seated[entry][tables.all, tables.movers] & (status == PLAYING)
                    self._move_batch(agent, encoder, np.flatnonzero(mine))
                seconds[entry] += time.perf_counter() - start
        lengths = self.counts.sum(axis=1)
        actions = self.log[np.arange(self.log.shape[1]) < lengths[:, None]].tobytes()
        return Played(actions, lengths.tolist(), seconds, self.faults, together=True)

    def _prepare(self, agent: Any, seated: Array) -> Encoder | None:
        """Reset a batched agent, once for all these games, and return its encoder."""
        if is_compiled(agent):
            return None
        seats = seated.argmax(axis=1)
        if hasattr(agent, "reset"):
            reset = self.watch.call(BATCH, 1, agent.reset, int(self.seeds[0, seats[0]]))
            if isinstance(reset, Fault):
                for game in np.flatnonzero(~self.tables.is_over).tolist():
                    self._forfeit(game, reset, int(seats[game]))
                return None
        return Encoder(agent.observation, self.rules, getattr(agent, "pad_seats", False))

    def _widen_log(self) -> None:
        # A sum over so short an axis is slow, and this bound is not.
        most = int(self.counts.max()) * self.rules.players
        if most + many.MAX_PLAN >= self.log.shape[1]:
            self.log = np.concatenate([self.log, np.empty_like(self.log)], axis=1)

    def _move_batch(self, agent: Any, encoder: Encoder, games: Array) -> None:
        if not len(games):
            return
        tables = self.tables
        numbers = self.watch.call(BATCH, len(games), self._ask, agent, encoder, games)
        if isinstance(numbers, Fault):
            self._blame(agent, encoder, games, numbers)
            return
        known = (numbers >= 0) & (numbers < ACTIONS)
        legal = known & (tables.masks(games)[np.arange(len(games)), numbers * known] == 1)
        for game, number in zip(games[~legal], numbers[~legal], strict=True):
            self._forfeit(game, self._step(tables.copy_of(np.array([game])), int(number)))
        games, numbers = games[legal], numbers[legal]
        self.log[games, self.counts[games].sum(axis=1)] = numbers
        self.counts[games, tables.states["mover"][games]] += 1
        many.advance(tables.states, games, numbers)

    def _ask(self, agent: Any, encoder: Encoder, games: Array) -> Array:
        actions = agent.act_batch(self.tables.observe(encoder, games), self.tables.masks(games))
        return self.tables.action_numbers(games, actions, strict=False)

    def _blame(self, agent: Any, encoder: Encoder, games: Array, fault: Fault) -> None:
        """A batch failed. Forfeit the games that fail alone too or, if none does, all of them."""
        alone = {}
        for game in games if len(games) > 1 and fault.cause == "error" else ():
            answer = self.watch.call(BATCH, 1, self._ask, agent, encoder, np.array([game]))
            if isinstance(answer, Fault):
                alone[game] = answer
        for game, own in (alone or dict.fromkeys(games, fault)).items():
            self._forfeit(game, own)

    def _forfeit(self, game: int, fault: Any, seat: int | None = None) -> None:
        seat = int(self.tables.states["mover"][game]) if seat is None else seat
        self.faults[self.task.games[game]] = (seat, fault)
        self.tables.forfeit(np.array([game], np.int64))  # only ends it; `scoring` names the loser


@contextmanager
def _global_generators_kept() -> Iterator[None]:
    torch = sys.modules.get("torch")
    python, numpy, tensor = (
        random.getstate(),
        np.random.get_state(),
        torch and torch.get_rng_state(),
    )
    try:
        yield
    finally:
        random.setstate(python)
        np.random.set_state(numpy)
        if torch:
            torch.set_rng_state(tensor)
