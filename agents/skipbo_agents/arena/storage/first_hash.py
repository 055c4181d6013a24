"""An agent's hash as the first release worked it out, for the folders that it wrote. Frozen."""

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

from skipbo_agents.arena.play.agent_files import agent_files
from skipbo_agents.arena.play.entry import Entry
from skipbo_agents.loading.neighbours import real_module
from skipbo_agents.loading.spec import GivenName
from skipbo_agents.protocols import BatchAgent, FunctionAgent, name_of

_PLAIN = (str, bytes, bytearray, int, float, complex, type(None), PurePath, np.generic, range)
_BOOKKEEPING = ("numba", "llvmlite", "logging", "threading")  # their objects change with use
_MACHINERY = ("skipbo_env", "skipbo_agents.loading", "skipbo_agents.arena")
_ADAPTERS = {
    FunctionAgent: ("function", "name"),
    BatchAgent: ("batched", "name", "observation", "pad_seats"),
}


class _Unknowable(Exception):
    """The hash followed that release's own code, which is gone."""


def first_hash(entry: Entry) -> str | None:
    """None if it can't be worked out any more, as for a wrapper around one of our agents."""
    spec = entry.spec
    if spec is None:
        with suppress(_Unknowable):
            return _fingerprint(entry.live)
    if spec is None or spec.kind == "shipped":
        return None
    files = sorted(agent_files(spec, by_statement_only=True).items())
    contents = _fingerprint({place: path.read_bytes() for place, path in files})
    return _fingerprint((contents, spec.attribute, spec.args, spec.kwargs))


def _fingerprint(agent: object) -> str:
    digest = hashlib.sha256()
    seen: dict[int, object] = {}  # holds each, so that no id is used twice
    waiting = [agent]
    while waiting:
        value = real_module(waiting.pop())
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
        pairs = (pair for pair in value.items() if not isinstance(pair[1], GivenName))
        return [part for pair in pairs for part in pair]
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
    if type(value) in _ADAPTERS:
        state = {name: getattr(value, name) for name in _ADAPTERS[type(value)]}
        if isinstance(state["name"], GivenName):  # `load` named it, and that release did not
            inner = state.get("function")
            own = getattr(inner, "__name__", type(inner).__name__)
            state["name"] = own if inner else name_of(state["batched"])
        return [type(value), state]
    if type(value).__module__.startswith(("skipbo_env", "skipbo_agents", "skipbo_train")):
        raise _Unknowable
    slots = [getattr(value, name, None) for name in getattr(type(value), "__slots__", ())]
    return [type(value), getattr(value, "__dict__", None), *slots]


def _code_parts(value: Any) -> Iterator[object]:
    """The user's code is followed; a library's is only named."""
    yield value.__qualname__
    home = value.__module__ or ""
    if home.startswith(_MACHINERY) or home == FunctionAgent.__module__:
        return
    if home.startswith(("skipbo_agents", "skipbo_train")):
        raise _Unknowable
    if not home.startswith(("skipbo_user_", "__main__")) and _is_library(value):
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
