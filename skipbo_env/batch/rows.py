"""Work on chosen rows of an array of states, for `GameBatch` and the loops that stand on it.

`rows` is an int64 array of indices that are in range. What a user gives is checked here.
"""

from collections.abc import Sequence
from contextlib import suppress
from typing import Any

import numpy as np

from skipbo_env.base.checks import as_array, as_integer
from skipbo_env.base.errors import IllegalMoveError, SkipBoError, shorten
from skipbo_env.game.legality import action_number, legal_number
from skipbo_env.kernels import many
from skipbo_env.kernels.actions import ACTIONS
from skipbo_env.kernels.many import NO_ACTION
from skipbo_env.kernels.state import Array, States

NOT_AN_ACTION = -2
_LARGEST = np.iinfo(np.int64).max


class RowError(SkipBoError, IndexError):
    """The index picks no rows of the batch."""


def row_number(index: object, count: int) -> int:
    """One row. A negative number counts from the end."""
    number = as_integer(index)
    if number is None or not -count <= number < count:
        raise _no_such_row(index, count)
    return number % count


def row_numbers(index: Any, count: int) -> Array:
    """The rows that a slice, a mask or a list of numbers picks."""
    if isinstance(index, slice):
        with suppress(TypeError, ValueError):
            return np.arange(*index.indices(count), dtype=np.int64)
    given = as_array(None if isinstance(index, tuple) else index)  # a tuple would index each axis
    if given.ndim != 1 or (given.size and given.dtype.kind not in "biu"):
        raise RowError(
            "pick rows with a number, a slice, a mask of booleans or a flat list of whole numbers, "
            f"not {shorten(index)}"
        )
    if given.dtype in (bool, np.int8):  # the latter as in a column of `action_mask`
        if given.view(np.uint8).max(initial=0) > 1:
            raise RowError("an int8 array is a mask, of 0s and 1s; give row numbers as int64")
        if len(given) != count:
            raise RowError(f"a mask needs an entry for each of the {count} rows, not {len(given)}")
        return given.nonzero()[0].astype(np.int64, copy=False)
    rows = given.astype(np.int64)
    if len(rows):
        lowest, highest = int(given.min()), int(given.max())
        if lowest < -count or highest >= count:
            raise _no_such_row(highest if highest >= count else lowest, count)
        if lowest < 0:
            rows %= count
    return rows


def _no_such_row(index: object, count: int) -> RowError:
    return RowError(f"there is no row {shorten(index)}; the batch has {count}, numbered from 0")


def masks_of(states: States, rows: Array) -> Array:
    out = np.empty((len(rows), ACTIONS), np.int8)
    many.write_masks(states, rows, out)
    return out


def one_for_each(actions: Any, count: int) -> Any:
    """A caller's actions as an array or a sequence, if there are `count` of them."""
    if hasattr(actions, "__array__"):
        actions = np.asarray(actions)
        shape = actions.shape
    else:
        listed = isinstance(actions, Sequence) and not isinstance(actions, str)
        shape = (len(actions),) if listed else None
    if shape != (count,):
        got = shorten(actions) if shape is None else f"shape {shape}"
        raise IllegalMoveError(f"expected {count} actions, one for each game, not {got}")
    return actions


def action_numbers(states: States, rows: Array, actions: Any, strict: bool = True) -> Array:
    """A caller's actions as int64, which may yet be illegal.

    What is neither an action nor NO_ACTION raises if `strict`, and else becomes NOT_AN_ACTION.
    """
    actions = one_for_each(actions, len(rows))
    if isinstance(actions, np.ndarray) and actions.dtype.kind in "iu":
        if actions.dtype.kind == "u":  # the largest would wrap round to NO_ACTION
            actions = np.minimum(actions, np.uint64(_LARGEST))
        return np.array(actions, np.int64)
    numbers = np.full(len(rows), NO_ACTION, np.int64)
    for i, row in enumerate(rows.tolist()):
        try:
            if as_integer(actions[i]) != NO_ACTION:
                numbers[i] = action_number(states[row : row + 1], actions[i])
        except IllegalMoveError as error:
            if strict:
                raise _naming(row, error) from None
            numbers[i] = NOT_AN_ACTION
    return numbers


def check_actions(states: States, rows: Array, numbers: Array) -> None:
    """Raise for the first illegal action, naming its game."""
    for row, number in zip(rows.tolist(), numbers.tolist(), strict=True):
        try:
            legal_number(states[row : row + 1], number)
        except IllegalMoveError as error:
            raise _naming(row, error) from None


def _naming(row: int, error: IllegalMoveError) -> IllegalMoveError:
    return IllegalMoveError(f"game {row}: {error}. No game was stepped")
