"""`advise` and `rollout`, which every shipped agent has."""

from typing import Any, TypeVar, cast

import numpy as np

from skipbo_agents.drivers import Driver
from skipbo_agents.seeds import Seed
from skipbo_env import BatchEnv, Game, GameBatch, Match, Rules, SkipBoError
from skipbo_env.kernel_access import batch_on, game_on, states_of
from skipbo_env.kernels.piles import copy_states
from skipbo_env.kernels.state import Array, States

Played = TypeVar("Played", Game, Match, GameBatch)

AT_ONCE = 4096  # games, which bounds the memory that a network's observations take


class Adviser:
    """An agent that can be asked about any games, as the mover of each would see it."""

    name: str
    _seed: Seed
    _driver: type[Driver]

    def advise(self, batch: GameBatch | BatchEnv) -> Array:
        """The agent's action in every row, or -1 in one that is over. Nothing is stepped.

        A bot plans anew for each answer, while `act` keeps to the plan that it made earlier in the
        turn. So in the middle of a turn the two may choose differently.
        """
        if not isinstance(batch, GameBatch | BatchEnv):
            raise SkipBoError(
                f"advise takes a GameBatch or a BatchEnv, not a {type(batch).__name__}; "
                "use GameBatch([game, ...]) for games of your own, or act(view) for one view"
            )
        return self._advice(batch.rules, states_of(batch), self._seed.draw(len(batch)))

    def rollout(self, game: Played) -> Played:
        """A copy of the round, match or batch, played to its end by this agent in every seat."""
        given: Any = game
        if not isinstance(given, Game | Match | GameBatch):
            raise SkipBoError(
                f"rollout takes a Game, a Match or a GameBatch, not a {type(given).__name__}; "
                "get a GameBatch from batch.games() or view.sample_games(count)"
            )
        if isinstance(game, GameBatch):
            return self._played_out(game.copy())
        if game.is_over:
            return game.copy()
        states, is_match = copy_states(states_of(game)), isinstance(game, Match)
        in_match, states["is_match"] = states["is_match"][0], is_match
        self._played_out(batch_on(game.rules, states, is_match))
        states["is_match"] = in_match  # a match's round ends by itself, and keeps the totals
        return cast(Played, game_on(game.rules, states, is_match))

    def _played_out(self, games: GameBatch) -> GameBatch:
        driver, count = self._driver(self, games), len(games)
        seeds = self._seed.draw(driver.seated.size).reshape(driver.seated.shape)
        driver.sit_down(np.arange(count, dtype=np.int64), np.ones(seeds.shape, bool), seeds)
        while len(rows := driver.due()):
            for first in range(0, len(rows), AT_ONCE):
                driver.move(rows[first : first + AT_ONCE])
        return games

    def _advice(self, rules: Rules, states: States, seeds: Array) -> Array:
        raise NotImplementedError

    def __repr__(self) -> str:
        return self.name
