"""A task's rounds, in self-play or against a fixed agent, as examples with their targets."""

from collections.abc import Sequence
from functools import partial
from typing import NamedTuple

import numpy as np

from skipbo_agents.champion.extension import extended_for
from skipbo_agents.drivers import PlainDriver, Supervisor, driver_for
from skipbo_agents.execution import this_site
from skipbo_agents.seeds import derived_seed
from skipbo_env import Game, GameBatch, Rules
from skipbo_env.kernel_access import states_of
from skipbo_env.kernels.state import Array, State
from skipbo_train.run.settings import CURRENT
from skipbo_train.value import luck
from skipbo_train.value.examples import EXAMPLE, MOST_EXAMPLES, set_targets
from skipbo_train.value.selfplay import ROUND, play_turns
from skipbo_train.value.users_code import in_worker

_GLOBALS = 1  # keeps their seed apart from the generator in `_against`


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
        search = play.weights, extended_for(play.weights), play.nodes, play.exploration
        play_turns(state, self._round[0], *search, *notes)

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
    opponent, work = this_site().shared[deals[0].opponent], partial(_against, play, deals)
    if opponent.runs_code:
        # It can read the global generators' seed, which so must not be a part of the deal's.
        return in_worker(opponent, derived_seed(deals[0].seed, _GLOBALS), work)
    return work(opponent.make(1)[0], Supervisor("opponent"))


def _in_self_play(play: Play, deal: Deal) -> tuple[bytes, Array]:
    game = states_of(Game(deal.rules, deal.seed))
    notes = _Notes(play, deal.seed, [True] * deal.rules.players)
    notes.play(game[0])
    return notes.finish(game[0])


def _against(
    play: Play, deals: Sequence[Deal], opponent: object, supervisor: Supervisor
) -> list[tuple[bytes, Array]]:
    """The learner takes one side, and the opponent all other seats."""
    rules, random = deals[0].rules, np.random.default_rng(deals[0].seed)
    games = GameBatch([Game(rules, deal.seed) for deal in deals])
    sides = random.integers(rules.sides, size=(len(deals), 1))
    learns = np.arange(rules.players) % rules.sides == sides
    driver, states = driver_for(opponent, games, supervisor), states_of(games)
    driver.restart(int(random.integers(2**32)))
    seeds = random.integers(2**63, size=learns.shape, dtype=np.uint64)
    if isinstance(driver, PlainDriver):
        seeds %= 2**32  # as `reset` is promised
    driver.sit_down(np.arange(len(deals), dtype=np.int64), ~learns, seeds)
    notes = [_Notes(play, deal.seed, seats) for deal, seats in zip(deals, learns, strict=True)]
    while len(playing := np.flatnonzero(~games.is_over)):
        for row in playing.tolist():
            notes[row].play(states[row])
        while len(rows := driver.due()):
            driver.move(rows)
    return [own.finish(states[row]) for row, own in enumerate(notes)]
