"""The check on what a user's own observation returns."""

from collections.abc import Mapping
from copy import deepcopy
from typing import Any

import numpy as np
from gymnasium import spaces

from skipbo_env.base.checks import as_array
from skipbo_env.base.errors import SkipBoError, shorten


def fitted(value: Any, space: spaces.Space[Any], name: str = "the observation") -> Any:
    """A copy of the value in its space's types. It raises if those would change the value.

    Only a float may be rounded, to the precision of the space's floats.
    """
    if isinstance(space, spaces.Dict):
        if not isinstance(value, Mapping) or value.keys() != space.keys():
            raise _unlike(name, shorten(value), f"a dict with the keys {list(space.keys())}")
        return {key: fitted(value[key], part, f"{name}[{key!r}]") for key, part in space.items()}
    if isinstance(space, spaces.Tuple):
        if not isinstance(value, tuple | list | np.ndarray) or len(value) != len(space):
            raise _unlike(name, shorten(value), f"a tuple of {len(space)}")
        return tuple(fitted(value[i], part, f"{name}[{i}]") for i, part in enumerate(space))
    if space.shape is None:  # text, graphs and sequences, which nothing casts
        return deepcopy(value)
    array = _cast(value, space, name)
    return array[()] if isinstance(space, spaces.Discrete) else array


def _cast(value: Any, space: spaces.Space[Any], name: str) -> Any:
    given = as_array(value)
    if given.dtype.kind not in "biuf":
        raise _unlike(name, shorten(value), "only numbers, in an array of its shape")
    if given.shape != space.shape:
        raise _unlike(name, f"shape {given.shape}", space.shape)
    if given.dtype == space.dtype:
        return given.copy()
    with np.errstate(all="ignore"):
        array = given.astype(space.dtype)
    rounds = given.dtype.kind == array.dtype.kind == "f"
    changed = np.isinf(array) != np.isinf(given) if rounds else array != given
    if changed.any():
        raise SkipBoError(
            f"{name} holds {given[changed][0]}, which its space's {space.dtype} would turn into "
            f"{array[changed][0]}; give the space a dtype that holds it, such as float32 or float64"
        )
    return array


def _unlike(name: str, given: str, wanted: object) -> SkipBoError:
    return SkipBoError(
        f"{name} has {given}, and its space has {wanted}; make the function and the space agree"
    )
