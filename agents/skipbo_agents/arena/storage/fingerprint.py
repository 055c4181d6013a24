"""A hash of a live agent's code and state. Its pickle won't do, as that differs between runs."""

import hashlib
import inspect
from collections import deque
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from functools import partial
from pathlib import PurePath
from types import CodeType, FunctionType, MethodType, ModuleType
from typing import Any

import numpy as np

_PLAIN = (str, bytes, bytearray, int, float, complex, type(None), PurePath, np.generic, range)
_BOOKKEEPING = ("numba", "llvmlite", "logging", "threading")  # their objects change with use
_MACHINERY = (
    "skipbo_env",
    "skipbo_agents.loading",
    "skipbo_agents.protocols",
    "skipbo_agents.arena",
)


def fingerprint(agent: object) -> str:
    digest = hashlib.sha256()
    seen: dict[int, object] = {}  # holds each, so that no id is used twice
    waiting = [agent]
    while waiting:
        value = waiting.pop()
        if isinstance(value, _PLAIN):
            digest.update(ascii(value).encode())
        elif id(value) not in seen:
            seen[id(value)] = value
            if isinstance(value, np.ndarray) and not value.dtype.hasobject:
                digest.update(value.tobytes())
            else:
                waiting.extend(_parts(value))
    return digest.hexdigest()


def _parts(value: Any) -> Iterable[object]:
    if isinstance(value, ModuleType):
        return [value.__name__]
    if isinstance(value, type | FunctionType):
        return _code_parts(value)
    if isinstance(value, CodeType):
        return [value.co_code, *value.co_consts, *value.co_names]
    if isinstance(value, MethodType):
        return [value.__func__, value.__self__]
    if isinstance(value, partial):
        return [value.func, value.args, value.keywords]
    if isinstance(value, Mapping):
        return [part for pair in value.items() for part in pair]
    if isinstance(value, list | tuple | deque | np.ndarray):
        return value.flat if isinstance(value, np.ndarray) else value
    if isinstance(value, set | frozenset):
        return sorted(ascii(member) for member in value if isinstance(member, _PLAIN))
    if type(value).__module__.startswith("torch") and hasattr(value, "detach"):
        return [value.detach().cpu().double().numpy()]
    if hasattr(value, "named_parameters"):  # a torch module, which also keeps its last output
        return [type(value), value.state_dict()]
    if hasattr(value, "py_func"):  # a Numba function
        return [value.py_func]
    if type(value).__module__.partition(".")[0] in _BOOKKEEPING:
        return [type(value)]
    slots = [getattr(value, name, None) for name in getattr(type(value), "__slots__", ())]
    return [type(value), getattr(value, "__dict__", None), *slots]


def _code_parts(value: Any) -> Iterator[object]:
    """Our agents' and the user's code is followed; a library's is only named."""
    yield value.__qualname__
    home = value.__module__ or ""
    plays = home.startswith(("skipbo_agents", "skipbo_user_", "__main__"))
    if home.startswith(_MACHINERY) or (not plays and _is_library(value)):
        return
    if isinstance(value, type):
        yield value.__bases__
        for name, member in vars(value).items():
            if not name.startswith("__") or isinstance(member, FunctionType):
                yield getattr(member, "__func__", None) or getattr(member, "fget", member)
        return
    yield from (value.__code__, value.__defaults__, value.__kwdefaults__)
    for cell in value.__closure__ or ():
        with suppress(ValueError):  # not yet set
            yield cell.cell_contents
    yield from (value.__globals__.get(name) for name in _names(value.__code__))


def _is_library(value: Any) -> bool:
    try:
        file = PurePath(inspect.getfile(value))
    except (TypeError, OSError):
        return True
    standard = file.is_relative_to(PurePath(inspect.__file__).parent)
    return standard or not {"site-packages", "dist-packages"}.isdisjoint(file.parts)


def _names(code: CodeType) -> Iterator[str]:
    yield from code.co_names
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _names(constant)
