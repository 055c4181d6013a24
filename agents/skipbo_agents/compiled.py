"""Agents whose decisions are kernels, so that they also move inside compiled loops."""

from typing import ClassVar, TypeVar, cast

import numpy as np

from skipbo_env import BatchEnv, Game, IllegalMoveError, Match, View
from skipbo_env.checks import seed_or_random
from skipbo_env.kernel_access import game_on, states_of
from skipbo_env.kernels import many
from skipbo_env.kernels.generator import Word, derive
from skipbo_env.kernels.jit import kernel
from skipbo_env.kernels.piles import copy_states
from skipbo_env.kernels.round import act
from skipbo_env.kernels.state import Array, States
from skipbo_env.kernels.views import redact

Played = TypeVar("Played", Game, Match)

_NO_LOG = np.empty((0, 0), np.int8)


class CompiledAgent:
    """A bot with a `plan` kernel. It gets a view, in Python and in compiled code alike."""

    name: ClassVar[str]
    _plan: many.Plan

    def __init__(self) -> None:
        self._parameters = np.empty(0, np.float32)
        self.reset(0)

    def reset(self, seed: int | None = None) -> None:
        """Seed the bot's own choices. The same seed and view give the same move."""
        self._seed = np.uint64(seed_or_random(seed))
        self._expected, self._rest = b"", list[int]()

    def act(self, view: View) -> int:
        """The next action. A turn's plan is kept for as long as the game follows it."""
        if not view.legal_actions:
            raise IllegalMoveError(
                f"seat {view.seat} has no move now; ask the seat that is to move"
            )
        states = states_of(view)
        if not self._rest or states.tobytes() != self._expected:
            planned = np.empty(many.MAX_PLAN, np.int8)
            seed = np.uint64(_decision_seed(states, self._seed))
            count = self._plan(states[0], self._parameters, seed, planned)
            self._rest = planned[:count].tolist()
        action = self._rest.pop(0)
        if self._rest:
            ahead = copy_states(states)
            _look_ahead(ahead, action)
            self._expected = ahead.tobytes()
        return action

    def advise(self, batch: BatchEnv) -> Array:
        """The bot's action in every game of the batch, without stepping any."""
        states = states_of(batch)
        actions = np.empty(len(states), np.int64)
        seeds = self._next_seeds(len(states))
        many.advise_loop()(many.plan_pointer(self._plan), self._parameters, states, seeds, actions)
        return actions

    def rollout(self, game: Played) -> Played:
        """A copy of the round or match, played to its end by this bot in every seat."""
        states, players = copy_states(states_of(game)), game.rules.players
        if game.is_over:
            return game.copy()
        in_match = states["is_match"][0]
        states["is_match"] = isinstance(game, Match)
        seeds = self._next_seeds(players).reshape(1, players)
        self._play(states, np.ones((1, players), bool), seeds, np.zeros((1, players), np.int64))
        states["is_match"] = in_match
        return cast(Played, game_on(game.rules, states, isinstance(game, Match)))

    def _play(
        self, states: States, seated: Array, seeds: Array, counts: Array, log: Array = _NO_LOG
    ) -> None:
        """See `many.play_loop`. With `seeds` as given to `reset`, it plays as `act` does."""
        many.play_loop()(
            many.plan_pointer(self._plan), self._parameters, states, seated, seeds, counts, log
        )

    def _next_seeds(self, count: int) -> Array:
        seeds = np.empty(count + 1, np.uint64)
        _spread(self._seed, seeds)
        self._seed = seeds[count]
        return seeds[:count]

    def __repr__(self) -> str:
        return self.name


@kernel
def _decision_seed(view: States, seed: Word) -> Word:
    return many.decision_seed(view[0], seed)


@kernel
def _look_ahead(view: States, action: int) -> None:
    act(view[0], action)
    redact(view[0], view[0], view[0].viewer)


@kernel
def _spread(seed: Word, seeds: Array) -> None:
    for i in range(len(seeds)):
        seeds[i] = derive(seed, i)
