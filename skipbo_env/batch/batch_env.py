"""Many games stepped in one compiled call."""

from collections.abc import Sequence
from functools import cached_property
from math import prod
from typing import Any

import numpy as np
from gymnasium.spaces import Box

from skipbo_env.base.checks import env_seed, flag, one_of, whole_number
from skipbo_env.base.errors import SkipBoError
from skipbo_env.base.threads import MAX_THREADS, offer, share_rows
from skipbo_env.batch.game_batch import GameBatch, blank_batch, start_from
from skipbo_env.batch.rows import action_numbers, check_actions
from skipbo_env.game import Game, Match, View
from skipbo_env.kernels import lockstep
from skipbo_env.kernels.actions import ACTIONS
from skipbo_env.kernels.piles import copy_states
from skipbo_env.kernels.rewards import REWARDS
from skipbo_env.kernels.state import STATE, Array, States
from skipbo_env.observations import Encoder, Observation, all_seeing
from skipbo_env.rules import Rules, resolve_rules


class Step:
    """The batch after a reset or a step, with one row for each game.

    Where a game ended, `rewards`, `terminated` and `truncated` describe it, and the rest describes
    the new game in its place.
    """

    def __init__(self, encoder: Encoder, count: int) -> None:
        self.observation: Any = encoder.empty(count)
        """What the seat to move observes."""
        self.action_mask = np.empty((count, ACTIONS), np.int8)
        self.player = np.empty(count, np.int64)
        """The seat to move."""
        self.rewards = np.empty((count, encoder.rules.players), np.float32)
        """By game and seat."""
        self.terminated = np.empty(count, bool)
        self.truncated = np.empty(count, bool)
        """Cut off by `max_turns` or an endless turn, or for a match by `max_rounds`."""
        self._encoder = encoder
        self._ended_games: Array = _NO_GAMES
        self._ended_states = b""

    def final_observation(self, game: int, seat: int) -> Any:
        """What a seat observed at the end of a game that ended in this step."""
        seat = whole_number("seat", seat, 0, self._encoder.rules.players - 1)
        return self._encoder.one(self._ended(game), seat)

    def final_state(self, game: int) -> Array:
        """The all-seeing state at the end of a game that ended in this step."""
        state: Array = all_seeing.encode_states(self._ended(game), self._encoder.seats)[0]
        return state

    def final_game(self, game: int) -> Game | Match:
        """A game that ended in this step, as it ended."""
        states = self._ended(game)
        return (Match if states["is_match"][0] else Game)._of(self._encoder.rules, states)

    def _ended(self, game: int) -> States:
        game = whole_number("game", game, 0, len(self.player) - 1)
        for place in np.flatnonzero(self._ended_games == game):
            return copy_states(np.frombuffer(self._ended_states, STATE)[place : place + 1])
        raise SkipBoError(f"game {game} didn't end in this step; check terminated and truncated")


_NO_GAMES = np.empty(0, np.int64)


class BatchEnv:
    """Many games under the same rules. The caller plays every seat, and finished games restart.

    Results don't depend on `threads`. With `reuse_arrays`, each step overwrites and returns the
    same Step, which saves its memory.
    """

    def __init__(
        self,
        games: int,
        seed: int | None = None,
        threads: int = 1,
        *,
        rules: Rules | None = None,
        observation: str | Observation = "planes",
        reward: str = "win",
        match: bool = False,
        pad_seats: bool = False,
        reuse_arrays: bool = False,
        **options: Any,
    ) -> None:
        self.rules = resolve_rules(rules, options)
        self._threads = whole_number("threads", threads, 1, MAX_THREADS)
        self._encoder = Encoder(observation, self.rules, pad_seats)
        self._reward = REWARDS.index(one_of("reward", reward, REWARDS))
        self._reuse_arrays = flag("reuse_arrays", reuse_arrays)
        self._seed = np.array([env_seed(seed)], np.uint64)
        # The caller still holds the last step while the next is made.
        step_bytes = (prod(self._encoder.space.shape or ()) + ACTIONS) * (1 if reuse_arrays else 2)
        self._games = blank_batch(games, self.rules, match, step_bytes)
        self._all = np.arange(games, dtype=np.int64)
        self._episodes = np.full(games, -1, np.int64)
        # Room for every game to end at once. Pages that are never written cost no memory.
        self._ended_states, self._ended_games = np.empty(games, STATE), np.empty(games, np.int64)
        self._no_planes = np.empty((games, 0), np.int8)
        self._reused: Step | None = None
        self._dealt = False
        self.observation_space = self._encoder.space
        """The space of one row of `Step.observation`."""

    def __len__(self) -> int:
        return len(self._all)

    def reset(
        self, seed: int | None = None, *, games: Sequence[Game | Match] | GameBatch | None = None
    ) -> Step:
        """Deal new games, or start from copies of `games`, one for each row."""
        chosen = None if seed is None else env_seed(seed)
        if games is not None:
            start_from(self._games, games)
        if chosen is not None:
            self._seed[0], self._episodes[:] = chosen, -1
        if games is None:
            lockstep.restart(self._games._states, self._all, self._seed, self._episodes)
        else:
            self._episodes += 1
        self._dealt = True
        step = self._new_step()
        step.player[:], step.action_mask[:] = self._games.player, self._games.action_mask
        step.rewards[:] = step.terminated[:] = step.truncated[:] = 0
        step._ended_games = _NO_GAMES
        self._observe(step)
        return step

    def step(self, actions: Any) -> Step:
        """One action for each game. An illegal one raises, names its game, and steps none."""
        states = self._states
        numbers = action_numbers(states, self._all, actions)
        step, counters = self._new_step(), np.zeros(lockstep.COUNTERS, np.int64)
        is_planes = self._encoder.observation == "planes"
        arguments = (
            *(counters, states, numbers, self._reward, self._seed, self._episodes),
            *(self._ended_states, self._ended_games),
            step.observation if is_planes else self._no_planes,
            *(step.action_mask, step.player, step.rewards, step.terminated, step.truncated),
        )
        offer(self._threads - 1, lockstep.step, False, *arguments)
        lockstep.step(True, *arguments)
        if counters[lockstep.ILLEGAL]:
            check_actions(states, self._all, numbers)
        ended = counters[lockstep.ENDED]
        step._ended_games = self._ended_games[:ended].copy()
        step._ended_states = self._ended_states[:ended].tobytes()
        if not is_planes:
            self._observe(step)
        return step

    def state(self) -> Array:
        """The all-seeing state of each game, hidden cards included, for a centralised critic."""
        return all_seeing.encode_states(self._states, self._encoder.seats)

    @cached_property
    def state_space(self) -> Box:
        """The space of one row of `state()`."""
        return all_seeing.space(self._encoder.seats)

    @property
    def np_random_seed(self) -> int:
        """The seed last given, or the one drawn. `reset` with it deals the same games again."""
        return int(self._seed[0])

    @property
    def seeds(self) -> Array:
        """The seed of each game that the batch dealt, from which `Game` or `Match` replays it."""
        return self._dealt_games().seeds

    def game(self, game: int) -> Game | Match:
        """A copy of one game in play."""
        return self._dealt_games()[whole_number("game", game, 0, len(self) - 1)]

    def games(self) -> GameBatch:
        """A copy of all games in play."""
        return self._dealt_games().copy()

    def view(self, game: int, seat: int) -> View:
        return self.game(game).view(seat)

    @property
    def _states(self) -> States:
        return self._dealt_games()._states

    def _dealt_games(self) -> GameBatch:
        if not self._dealt:
            raise SkipBoError("no games are dealt yet; call reset() first")
        return self._games

    def _new_step(self) -> Step:
        step = self._reused or Step(self._encoder, len(self._all))
        if self._reuse_arrays:
            self._reused = step
        return step

    def _observe(self, step: Step) -> None:
        if isinstance(self._encoder.observation, Observation):
            step.observation = self._encoder.many(self._states, self._all, step.player)
            return

        def write(rows: slice) -> None:
            games, out = self._all[rows], step.observation[rows]
            self._encoder.write(self._states, games, step.player[rows], out)

        share_rows(self._threads, len(self), write)
