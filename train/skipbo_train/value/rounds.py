"""A task's rounds, in self-play or against a fixed agent, as examples with their targets."""

import sys
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from skipbo_agents.arena.play.global_generators import LOAD_SEED
from skipbo_agents.arena.play.hired import Hired
from skipbo_agents.arena.play.host import Setup
from skipbo_agents.arena.play.program_batch import ProgramBatch
from skipbo_agents.drivers import CallError, Driver, PlainDriver, Supervisor, driver_for
from skipbo_agents.errors import AgentError
from skipbo_agents.execution import this_site
from skipbo_agents.programs.agent import ProgramAgent, ProgramFault, with_name
from skipbo_agents.programs.faults import Fault
from skipbo_env import Game, GameBatch, IllegalMoveError, Rules
from skipbo_env.kernel_access import states_of
from skipbo_env.kernels.state import Array, State
from skipbo_train.run import evaluation
from skipbo_train.run.settings import CURRENT
from skipbo_train.value import luck
from skipbo_train.value.examples import EXAMPLE, MOST_EXAMPLES, set_targets
from skipbo_train.value.selfplay import ROUND, play_turns

_OPPONENT = Supervisor("opponent")


class Deal(NamedTuple):
    rules: Rules
    seed: int
    opponent: str


class Play(NamedTuple):
    """How an update's rounds are played and valued."""

    weights: Array
    luck_model: Array
    nodes: int
    exploration: float
    td_lambda: float


class _Notes:
    """What the learner writes down in one round."""

    def __init__(self, play: Play, seed: int, learns: Sequence[bool]) -> None:
        self._play, self._round = play, np.zeros(1, ROUND)
        self._round["generator"], self._round["learns"][0, : len(learns)] = seed, learns
        self._examples = np.empty(MOST_EXAMPLES, EXAMPLE)
        self._surprises = np.empty((MOST_EXAMPLES, luck.TERMS), np.float32)

    def play(self, state: State) -> None:
        play, notes = self._play, (self._examples, self._surprises)
        play_turns(state, self._round[0], play.weights, play.nodes, play.exploration, *notes)

    def finish(self, state: State) -> tuple[bytes, Array]:
        examples, sums = self._examples[: self._round["count"][0]], np.zeros(luck.SUMS)
        luck.set_luck(examples, self._surprises, state, self._play.luck_model, sums)
        set_targets(examples, state, self._play.td_lambda)
        return examples.tobytes(), sums


def play_rounds(play: Play, deals: Sequence[Deal]) -> list[tuple[bytes, Array]]:
    """Each round's examples, and its sums for the model of luck.

    Deals against a fixed agent have the same one, and the same rules. The pool shares its entry.
    """
    # A cluster's copies may be read-only.
    weights, model = (np.require(array, requirements=["C", "W"]) for array in play[:2])
    play = play._replace(weights=weights, luck_model=model)
    if deals[0].opponent == CURRENT:
        return [_in_self_play(play, deal) for deal in deals]
    site, rules = this_site(), deals[0].rules
    opponent, rounds = site.shared[deals[0].opponent], _Against(play, deals)
    if not opponent.is_program:
        return rounds.play(driver_for(opponent.agent_at(site), rounds.games, _OPPONENT))
    with Hired(opponent, site, Setup(b"", rules, False, LOAD_SEED, 1, 0)) as hired:
        try:
            return _against_program(rounds, hired)
        except (ProgramFault, CallError) as error:
            fault = error.fault if isinstance(error, ProgramFault) else error.cause
        except IllegalMoveError as error:
            fault = Fault.of_move(error)
        finally:
            sys.stderr.write(with_name(hired.name, hired.printed()))
        raise AgentError(evaluation.stopped_by(opponent.name, fault.cause, fault.detail))


def _against_program(rounds: "_Against", hired: Hired) -> list[tuple[bytes, Array]]:
    games, limit = rounds.games, evaluation.MOVE_TIME
    if hired.load().together:
        lanes = np.maximum((~rounds.learns).cumsum(axis=1) - 1, 0)
        return rounds.play(ProgramBatch(hired, lanes, limit, games, _OPPONENT))
    played = []
    for row in range(len(games)):  # a process takes one game at a time
        agent = ProgramAgent(hired.name, hired, limit, hired.check)
        played += rounds.play(PlainDriver(agent, games, _OPPONENT), [row])
        hired.end_games()
    return played


def _in_self_play(play: Play, deal: Deal) -> tuple[bytes, Array]:
    game = states_of(Game(deal.rules, deal.seed))
    notes = _Notes(play, deal.seed, [True] * deal.rules.players)
    notes.play(game[0])
    return notes.finish(game[0])


class _Against:
    """The learner takes one side, and the opponent all other seats."""

    def __init__(self, play: Play, deals: Sequence[Deal]) -> None:
        rules, random = deals[0].rules, np.random.default_rng(deals[0].seed)
        self.games = GameBatch([Game(rules, deal.seed) for deal in deals])
        sides = random.integers(rules.sides, size=(len(deals), 1))
        self.learns = np.arange(rules.players) % rules.sides == sides
        self._shared_seed = int(random.integers(2**32))
        self._seeds = random.integers(2**63, size=self.learns.shape, dtype=np.uint64)
        seated = zip(deals, self.learns, strict=True)
        self._notes = [_Notes(play, deal.seed, seats) for deal, seats in seated]

    def play(self, driver: Driver, only: Sequence[int] = ()) -> list[tuple[bytes, Array]]:
        rows, states = np.array(only or range(len(self.games)), np.int64), states_of(self.games)
        seeds = self._seeds % 2**32 if isinstance(driver, PlainDriver) else self._seeds
        driver.sit_down(rows, ~self.learns[rows], seeds[rows])
        driver.restart(self._shared_seed)
        while len(playing := rows[~self.games.is_over[rows]]):
            for row in playing.tolist():
                self._notes[row].play(states[row])
            while len(due := driver.due()):
                driver.move(due)
        return [self._notes[row].finish(states[row]) for row in rows.tolist()]
