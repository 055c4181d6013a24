"""Each seat of each game gets its own copy of an agent, so that no two share a memory."""

import copy
import gc
import random
import sys
import sysconfig
from collections import deque
from functools import cache, partial
from pathlib import Path
from types import FunctionType, MethodType, ModuleType
from typing import Any

import numpy as np

from skipbo_agents.errors import AgentError
from skipbo_agents.protocols import is_async, name_of

LARGE = 4096  # elements
OURS = ("skipbo_env", "skipbo_agents", "skipbo_train", "skipbo_cli")
_CONTAINERS = (list, tuple, dict, set, deque, bytearray)
_DATA = (np.ndarray, random.Random, np.random.Generator, np.random.RandomState)
_STANDARD = sysconfig.get_path("stdlib")


def is_library_file(file: str | Path) -> bool:
    """Whether it is part of Python, or installed."""
    path = Path(file)
    return path.is_relative_to(_STANDARD) or bool(
        {"site-packages", "dist-packages"} & {*path.parts}
    )


def copy_of(agent: Any) -> Any:
    """The copies share its networks, which no move changes.

    An agent without `reset` remembers little if anything, so they also share its large tables and
    its libraries' objects. So do those of one that waits, whose connections can't be copied.
    """
    sorter = _Sorter(agent, light=is_async(agent) or not hasattr(agent, "reset"))
    try:
        for wrapper in sorter.wrappers:
            vars(sorter.memo[id(wrapper)]).update(copy.deepcopy(vars(wrapper), sorter.memo))
        return copy.deepcopy(agent, sorter.memo)
    except Exception as error:
        raise AgentError(
            f"{name_of(agent)} needs a copy for each seat that it holds at once, and "
            f"copy.deepcopy failed: {error}; give its class a __deepcopy__ method"
        ) from error


class _Sorter:
    """Tells `deepcopy`, through its memo, what it is to share."""

    def __init__(self, agent: Any, light: bool) -> None:
        self.memo: dict[int, Any] = {}
        self.wrappers: list[Any] = []
        waiting, seen = [(agent, light)], set()
        while waiting:
            value, light = waiting.pop()
            kind: Any = type(value)
            if id(value) in seen or issubclass(kind, type | FunctionType | ModuleType):
                continue
            seen.add(id(value))
            if value is not agent and _is_shared(value, light):
                self.memo[id(value)] = value
            elif value is agent or issubclass(kind, (*_CONTAINERS, MethodType, partial)):
                waiting += self._parts(value, light)
            elif _is_own(kind):
                waiting += self._parts(value, light or kind.__module__.startswith(OURS))

    def _parts(self, value: Any, light: bool) -> list[tuple[Any, bool]]:
        kind: Any = type(value)
        if hasattr(kind, "__deepcopy__"):
            return []
        # `deepcopy` would ask it for methods, and get those of what it wraps.
        if hasattr(kind, "__getattr__") and not hasattr(kind, "__setstate__"):
            self.memo[id(value)] = object.__new__(kind)
            self.wrappers.append(value)
        return [(part, light) for part in gc.get_referents(value)]


def _is_shared(value: Any, light: bool) -> bool:
    kind: Any = type(value)
    if issubclass(kind, _CONTAINERS):
        return light and len(value) > LARGE
    if issubclass(kind, _DATA) or kind.__name__ == "Tensor":
        return light and np.prod(getattr(value, "shape", ())).item() > LARGE
    if issubclass(kind, MethodType | partial) or _is_own(kind):
        return False
    return light or kind.__module__.startswith(("torch.nn", "stable_baselines3", "sb3_contrib"))


@cache
def _is_own(kind: Any) -> bool:
    """Whether the user wrote the class, or we did and it is no part of training."""
    package = kind.__module__.partition(".")[0]
    if package in OURS:
        return package != "skipbo_train" or hasattr(kind, "act_batch")
    file = getattr(sys.modules.get(kind.__module__), "__file__", None)
    return not is_library_file(file) if file else package not in sys.stdlib_module_names
