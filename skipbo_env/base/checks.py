"""Checks for values on their way to a kernel, which checks nothing itself."""

import operator
import secrets
from collections.abc import Collection
from typing import Any

import numpy as np
import psutil
from numpy.typing import NDArray

from skipbo_env.base.errors import SkipBoError, shorten, unknown

MAX_SEED = 2**64 - 1
MAX_GAMES = 10_000_000
_MEMORY = psutil.virtual_memory().total


def as_integer(value: Any) -> int | None:
    """The value as an int if it is a Python or NumPy integer or a 0-d array of one."""
    if isinstance(value, bool | np.bool_):
        return None
    try:
        return operator.index(value)
    except TypeError:
        return None


def as_array(value: Any) -> NDArray[Any]:
    """The value as an array. What can't be one, such as a ragged list, gives an array of None."""
    try:
        return np.asarray(value.detach().cpu() if hasattr(value, "detach") else value)
    except (TypeError, ValueError, OverflowError):
        return np.asarray(None)


def whole_number(
    name: str, value: object, low: int, high: int, error: type[SkipBoError] = SkipBoError
) -> int:
    number = as_integer(value)
    if number is None or not low <= number <= high:
        raise error(f"{name} must be a whole number from {low} to {high}, not {shorten(value)}")
    return number


def one_of(
    name: str, value: object, choices: Collection[str], error: type[SkipBoError] = SkipBoError
) -> str:
    if not isinstance(value, str) or value not in choices:
        raise error(unknown(name, value, choices))
    return str(value)


def flag(name: str, value: object, error: type[SkipBoError] = SkipBoError) -> bool:
    if not isinstance(value, bool | np.bool_):
        raise error(f"{name} must be true or false, not {shorten(value)}")
    return bool(value)


def seed_or_random(seed: object) -> int:
    return secrets.randbits(63) if seed is None else whole_number("seed", seed, 0, MAX_SEED)


def env_seed(seed: object) -> int:
    """An environment also takes the 128 bits that Gymnasium draws for an unseeded one."""
    if (number := as_integer(seed)) is not None and MAX_SEED < number < 2**128:
        return number >> 64 ^ number & MAX_SEED
    return seed_or_random(seed)


def check_room(size: int, way_out: str = "use fewer games at a time") -> None:
    """Refuse more bytes than the machine has, before any of them is taken."""
    if size > _MEMORY:
        raise SkipBoError(
            f"that needs {size / 1e9:,.1f} GB of memory, and there are {_MEMORY / 1e9:,.1f} GB; "
            f"{way_out}"
        )


def count_of_games(count: object, bytes_each: int) -> int:
    games = whole_number("the number of games", count, 1, MAX_GAMES)
    check_room(games * bytes_each)
    return games
