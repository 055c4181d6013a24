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

from skipbo_env.checks import flag, one_of
from skipbo_env.errors import SkipBoError
from skipbo_env.kernels.state import Array, States
from skipbo_env.rules import MAX_PLAYERS, Rules
from skipbo_env.view import View

OBSERVATIONS = ("planes", "cards", "moves")


@dataclass(frozen=True)
class Observation:
    """A user's own observation: a function of the view, and the space of its results."""

    function: Callable[[View], Any]
    space: Space[Any]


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
        elif callable(observation):
            raise SkipBoError("an observation needs its space: pass Observation(function, space)")
        else:
            self.space = _module(one_of("observation", observation, OBSERVATIONS)).space(self.seats)

    def many(self, states: States, games: Array, viewers: Array) -> Any:
        """One row for each of `games`, as its viewer sees it. Both are int64 and in range."""
        if isinstance(self.observation, Observation):
            rows = [
                self.one(states[g : g + 1], int(s)) for g, s in zip(games, viewers, strict=True)
            ]
            empty = create_empty_array(self.space, len(rows))
            return concatenate(self.space, rows, empty) if rows else empty
        out = self.empty(len(games))
        self.write(states, games, viewers, out)
        return out

    def one(self, game: States, viewer: int) -> Any:
        if isinstance(self.observation, Observation):
            return self.observation.function(View(self.rules, game, viewer))
        return self.many(game, _ONLY_GAME, np.array([viewer], np.int64))[0]

    def empty(self, count: int) -> Array:
        return np.empty((count, *(self.space.shape or ())), self.space.dtype)

    def write(self, states: States, games: Array, viewers: Array, out: Array) -> None:
        """`many` into a given array, for a named observation."""
        _module(str(self.observation)).write_many(states, games, viewers, out)


_ONLY_GAME = np.zeros(1, np.int64)
_named_encoder = cache(Encoder)


def encode(view: View, observation: str | Observation = "planes", pad_seats: bool = False) -> Any:
    """The observation that every environment gives for this view."""
    make = _named_encoder if isinstance(observation, str) else Encoder
    return make(observation, view.rules, pad_seats).one(view._states, view.seat)
