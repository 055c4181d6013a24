"""Observations by name, or from a user's own function of the view.

A named observation is a module here with `space(seats)` and a kernel
`write_many(states, games, viewers, out)`. A change to what one holds needs a new name.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from importlib import import_module
from types import ModuleType
from typing import Any

import numpy as np
from gymnasium.spaces import Space
from gymnasium.vector.utils import concatenate, create_empty_array

from skipbo_env.base.checks import flag, one_of
from skipbo_env.base.errors import SkipBoError
from skipbo_env.game import View
from skipbo_env.kernels.state import Array, States
from skipbo_env.observations.fitting import fitted
from skipbo_env.rules import MAX_PLAYERS, Rules

OBSERVATIONS = ("planes", "cards", "moves", "history", "features")


@dataclass(frozen=True)
class Observation:
    """A user's own observation: a function of the view, and the space of its results."""

    function: Callable[[View], Any]
    space: Space[Any]

    def __post_init__(self) -> None:
        if not callable(self.function) or not isinstance(self.space, Space):
            raise SkipBoError("an Observation takes a function of the view, then a Gymnasium space")


@cache
def _module(name: str) -> ModuleType:
    return import_module(f"{__name__}.{name}")


class Encoder:
    """An observation for a table of a given size."""

    def __init__(self, observation: str | Observation, rules: Rules, pad_seats: bool) -> None:
        self.observation, self.rules = observation, rules
        self.seats = MAX_PLAYERS if flag("pad_seats", pad_seats) else rules.players
        self.space: Space[Any]
        if isinstance(observation, Observation):
            self.space = observation.space
        elif callable(observation) or isinstance(observation, tuple):
            raise SkipBoError("an observation needs its space: pass Observation(function, space)")
        else:
            self.space = _module(one_of("observation", observation, OBSERVATIONS)).space(self.seats)

    def many(self, states: States, games: Array, viewers: Array) -> Any:
        """One row for each of `games`, as its viewer sees it. Both are int64 and in range."""
        out = self.empty(len(games))
        self.write(states, games, viewers, out)
        return self.joined(out)

    def one(self, game: States, viewer: int) -> Any:
        if isinstance(self.observation, Observation):
            return fitted(self.observation.function(View(self.rules, game, viewer)), self.space)
        return self.many(game, _SEATS[0], _SEATS[viewer])[0]

    def empty(self, count: int) -> Array:
        """Room for `write`. A user's own observations wait there as objects, until `joined`."""
        if isinstance(self.observation, Observation):
            return np.empty(count, object)
        return np.empty((count, *(self.space.shape or ())), self.space.dtype)

    def write(self, states: States, games: Array, viewers: Array, out: Array) -> None:
        if isinstance(self.observation, str):
            _module(self.observation).write_many(states, games, viewers, out)
            return
        for place, game in enumerate(games):
            out[place] = self.one(states[game : game + 1], int(viewers[place]))

    def joined(self, rows: Array) -> Any:
        if isinstance(self.observation, str):
            return rows
        empty: Any = create_empty_array(self.space, len(rows))
        return concatenate(self.space, list(rows), empty) if len(rows) else empty


_SEATS = [np.array([seat], np.int64) for seat in range(MAX_PLAYERS)]
_named_encoder = cache(Encoder)


def encoder_for(observation: str | Observation, rules: Rules, pad_seats: bool) -> Encoder:
    """An Encoder. A named one is made only once."""
    make = _named_encoder if isinstance(observation, str) else Encoder
    return make(observation, rules, pad_seats)


def encode(view: View, observation: str | Observation = "planes", pad_seats: bool = False) -> Any:
    """The observation that every environment gives for this view."""
    if not isinstance(view, View):
        raise SkipBoError(f"encode takes a view, such as game.view(0), not a {type(view).__name__}")
    return encoder_for(observation, view.rules, pad_seats).one(view._states, view.seat)
