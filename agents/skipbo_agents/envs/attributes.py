"""Our environments' attributes. A vector environment answers as if each row were a `SkipBo-v0`."""

from collections.abc import Callable
from difflib import get_close_matches
from typing import Any

import gymnasium
import numpy as np

from skipbo_agents.envs.versus import VersusBatch
from skipbo_env.base.errors import SkipBoError
from skipbo_env.envs.options import CONSTRUCTOR_OPTIONS
from skipbo_env.kernels.actions import ACTIONS
from skipbo_env.kernels.state import Array
from skipbo_env.rules import Rules

_VALUES: dict[str, Callable[[VersusBatch, int], Any]] = {
    "opponents": lambda batch, game: batch.lineup.offered(game),
    "seat": lambda batch, game: batch.seats.item(game),
    "game": lambda batch, game: batch.game(game).copy(),
    "observation_space": lambda batch, game: batch.observation_space,
    "action_space": lambda batch, game: gymnasium.spaces.Discrete(ACTIONS),
}
_METHODS = ("action_masks", "render", "get_wrapper_attr", "set_wrapper_attr")


class SharedBatch:
    """The attributes that an environment takes from its batch, so that new values take effect."""

    batch: VersusBatch

    @property
    def rules(self) -> Rules:
        return self.batch.rules

    @property
    def opponents(self) -> Any:
        """The first game's. New ones play in every game, from its next deal on."""
        return self.batch.lineup.offered(0)

    @opponents.setter
    def opponents(self, opponents: Any) -> None:
        self.batch.lineup.offer(opponents)

    @property
    def render_mode(self) -> str | None:
        return self.batch.display.mode

    @render_mode.setter
    def render_mode(self, mode: str | None) -> None:
        self.batch.display.set_mode(mode)


def refuse_if_fixed(name: str) -> None:
    """Raise for an attribute that is meant for us, and that setting would not change."""
    fixed = name in (*CONSTRUCTOR_OPTIONS, *_VALUES, "position", "seed")
    if name != "opponents" and (fixed or get_close_matches(name, ["opponents"], cutoff=0.8)):
        raise SkipBoError(
            f"{name} can't be set: all but `opponents` is fixed once the environment is made; "
            "make another and call model.set_env, or give a recipe `stages`"
        )


class RowAttributes:
    """A name that no row has is looked up on `owner`, the vector environment."""

    def __init__(self, owner: Any) -> None:
        self._owner, self._batch = owner, owner.batch
        self.all = np.arange(len(self._batch))

    def get(self, rows: Array, name: str) -> list[Any]:
        if name in _VALUES:
            return [_VALUES[name](self._batch, row) for row in rows.tolist()]
        if name in _METHODS:
            return [lambda *args, row=row: self.call(name, row, *args)[0] for row in rows[:, None]]
        return [getattr(self._owner, name)] * len(rows)

    def set(self, rows: Array, name: str, value: Any) -> None:
        refuse_if_fixed(name)
        if name == "opponents":
            self._batch.lineup.offer(value, rows)
        elif len(np.unique(rows)) == len(self.all):
            setattr(self._owner, name, value)
        else:
            raise SkipBoError(f"the games share one batch, and so their {name}; set it for all")

    def call(self, name: str, rows: Array, /, *args: Any, **named: Any) -> list[Any]:
        if name == "action_masks":
            return list(self._owner.action_masks()[rows])
        if name == "render":
            return [self._batch.show(row) for row in rows.tolist()]
        if name == "get_wrapper_attr":
            return self.get(rows, *args, **named)
        if name == "set_wrapper_attr":
            self.set(rows, *args, **named)
            return [True] * len(rows)
        raise AttributeError(
            f"the games share one batch, so {name!r} can't be called on each; "
            f"call it on the vector environment, or use one of: {', '.join(_METHODS)}"
        )
