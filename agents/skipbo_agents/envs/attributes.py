"""`get_attr`, `set_attr` and calls by row, as if each row were a `SkipBo-v0` of its own."""

from collections.abc import Callable
from difflib import get_close_matches
from functools import partial
from typing import Any

import gymnasium
import numpy as np

from skipbo_agents.envs.rows import Rows
from skipbo_env.base.errors import SkipBoError, unknown
from skipbo_env.envs.options import CONSTRUCTOR_OPTIONS
from skipbo_env.kernels.actions import ACTIONS
from skipbo_env.kernels.state import Array

_VALUES: dict[str, Callable[[Any, int], Any]] = {
    "opponents": lambda batch, game: batch.offered(game),
    "rules": lambda batch, game: batch.rules,
    "seat": lambda batch, game: int(batch.seats[game]),
    "game": lambda batch, game: batch.game(game),
    "observation_space": lambda batch, game: batch.observation_space,
    "action_space": lambda batch, game: gymnasium.spaces.Discrete(ACTIONS),
}
_METHODS = ("action_masks", "render", "get_wrapper_attr", "has_wrapper_attr", "set_wrapper_attr")
_OF_ALL_ROWS = ("reset", "step", "seed", "close")


def refuse_if_fixed(name: str) -> None:
    """Raise for an attribute that is meant for us, and that setting would not change."""
    if name == "opponents":
        return
    if name == "position":
        raise SkipBoError("a position is an option of reset: pass {'position': ...} there")
    if name in (*CONSTRUCTOR_OPTIONS, *_VALUES, *_METHODS, *_OF_ALL_ROWS):
        raise SkipBoError(
            f"{name} is fixed once the environment is made, and only opponents can change; "
            "make another and call model.set_env, or give a recipe `stages`"
        )
    if get_close_matches(name, ["opponents"], cutoff=0.8):
        raise SkipBoError(unknown("attribute", name, ["opponents"]))


class RowAttributes:
    """A name that no row has is looked up on `owner`, the vector environment."""

    def __init__(self, rows: Rows, owner: Any) -> None:
        self._rows, self._owner = rows, owner
        self._added: dict[str, dict[int, Any]] = {}  # the caller's own attributes, by row

    def get(self, name: str, rows: Array) -> list[Any]:
        if name in _VALUES:
            return [_VALUES[name](*self._rows.locate(row)) for row in rows.tolist()]
        if name in (*_METHODS, *_OF_ALL_ROWS):
            return [partial(self._call_one, name, row) for row in rows.tolist()]
        added = self._added.get(name, {})
        return [added[row] if row in added else getattr(self._owner, name) for row in rows.tolist()]

    def set(self, name: str, value: Any, rows: Array) -> None:
        everywhere = len(np.unique(rows)) == len(self._rows)
        refuse_if_fixed(name)
        if name == "opponents":
            self._rows.set_opponents(value, rows)
        elif everywhere:
            setattr(self._owner, name, value)
            self._added.pop(name, None)
        elif name == "render_mode":
            raise SkipBoError("the games share their render_mode; set it for all of them")
        else:
            self._added.setdefault(name, {}).update(dict.fromkeys(rows.tolist(), value))

    def call(self, name: str, rows: Array, /, *args: Any, **kwargs: Any) -> list[Any]:
        if name not in _METHODS:
            raise AttributeError(
                f"the games share one batch, so {name!r} can't be called on each; "
                f"call it on the vector environment, or use one of: {', '.join(_METHODS)}"
            )
        results: list[Any] = getattr(self, f"_{name}")(rows, *args, **kwargs)
        return results

    def _call_one(self, name: str, row: int, /, *args: Any, **kwargs: Any) -> Any:
        return self.call(name, np.array([row]), *args, **kwargs)[0]

    def _action_masks(self, rows: Array) -> list[Array]:
        return list(self._owner.action_masks()[rows])

    def _render(self, rows: Array) -> list[Any]:
        return [self._rows.show(row) for row in rows.tolist()]

    def _get_wrapper_attr(self, rows: Array, name: str) -> list[Any]:
        return self.get(name, rows)

    def _has_wrapper_attr(self, rows: Array, name: str) -> list[bool]:
        shared = name in (*_VALUES, *_METHODS) or hasattr(self._owner, name)
        return [shared or row in self._added.get(name, ()) for row in rows.tolist()]

    def _set_wrapper_attr(
        self, rows: Array, name: str, value: Any, *, force: bool = True
    ) -> list[bool]:
        chosen = np.logical_or(force, self._has_wrapper_attr(rows, name))
        if chosen.any():
            self.set(name, value, rows[chosen])
        return list(chosen.tolist())
