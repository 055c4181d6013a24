"""A hash of an object's code and state. Its pickle won't do, as that differs between runs."""

import argparse
import dis
import hashlib
import inspect
import sys
import types
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import suppress
from functools import cached_property, partial, partialmethod
from importlib import import_module
from importlib.util import find_spec
from io import IOBase
from pathlib import PurePath
from typing import Any

import numpy as np

from skipbo_agents.loading.neighbours import is_library_file, real_module
from skipbo_agents.loading.spec import GivenName
from skipbo_env import Rules

_PLAIN = (str, bytes, int, float, complex, type(None), type(...))
_BOOKKEEPING = ("numba", "llvmlite", "logging", "threading", "_thread", "concurrent", "queue")
_OURS = ("skipbo_env", "skipbo_agents", "skipbo_train")
# Python fills these in by itself, some only when the class is first copied or inspected.
_NOT_THE_AUTHORS = ("_abc_impl", "_value2member_map_", "_is_protocol")
_TRAINING = "training"  # the one plain attribute of a torch module that its callers keep changing
_SETTINGS = (
    *(*_PLAIN, tuple, list, set, frozenset, Mapping, type, partial, PurePath),
    *(np.ndarray, np.generic, types.SimpleNamespace, argparse.Namespace),
)

Summary = Callable[[Any], Iterable[object] | None]
"""What stands for an object, or None to look into it as usual."""


def fingerprint(root: object, summary: Summary = lambda value: None) -> str:
    """Every value goes in with its type and its length, so that no two structures read alike."""
    digest = hashlib.sha256()
    # An object that is met again stands for its first appearance. Holding it keeps its id taken.
    seen: dict[int, tuple[int, object]] = {}
    waiting = [root]
    while waiting:
        value = real_module(waiting.pop())
        if type(value) in _PLAIN:
            text = hex(value) if type(value) is int else ascii(value)
            digest.update(f"{len(text)}:{text}".encode())
        elif type(value) is np.ndarray and not value.dtype.hasobject:
            digest.update(f"array {value.dtype} {value.shape}".encode() + value.tobytes())
        elif id(value) in seen:
            digest.update(f"again {seen[id(value)][0]};".encode())
        else:
            # Whether equal tuples are one object is Python's own affair.
            if not isinstance(value, tuple | frozenset | types.CodeType):
                seen[id(value)] = len(seen), value
            parts = list(summary(value) or _parts(value, summary))
            digest.update(f"({len(parts)};".encode())
            waiting += reversed(parts)
    return digest.hexdigest()


def _parts(value: Any, summary: Summary) -> Iterable[object]:
    kind = type(value)
    if isinstance(value, types.ModuleType):
        return ["module", value.__name__]
    if isinstance(value, type):
        return _class_parts(value)
    if isinstance(value, types.FunctionType):
        return _function_parts(value)
    if isinstance(value, types.CodeType):
        return _code_parts(value)
    if isinstance(value, types.MethodType | types.BuiltinMethodType):
        return [getattr(value, "__func__", value.__name__), value.__self__]
    if isinstance(value, staticmethod | classmethod):
        return [kind.__name__, value.__func__]
    if isinstance(value, property):
        return [value.fget, value.fset]
    if isinstance(value, cached_property):
        return [value.func]
    if isinstance(value, partial | partialmethod):
        return [value.func, value.args, sorted(value.keywords.items())]
    if isinstance(value, Rules):
        return ["Rules", value.to_dict()]  # which leaves out a later option at its default
    if isinstance(value, PurePath):
        return ["path", value.as_posix()]
    if _package(kind) == "torch" and hasattr(value, "detach"):
        tensor = value.detach().cpu()
        return [
            str(value.dtype),
            (tensor.double() if tensor.is_floating_point() else tensor).numpy(),
        ]
    if hasattr(kind, "named_parameters"):
        return _torch_module_parts(value)
    if hasattr(kind, "predict") and hasattr(kind, "learn") and hasattr(value, "policy"):
        return [kind, value.policy]  # an SB3 model, whose clocks and buffers choose no move
    if _package(kind) == "numba" and hasattr(value, "py_func"):
        return [value.py_func]
    if hasattr(kind, "cache_info"):  # from functools.cache
        return [value.__wrapped__]
    if _package(kind) in _BOOKKEEPING or isinstance(value, IOBase):  # they change with use
        return [kind]
    return [kind, *_contents(value, summary), *attributes(value)]


def _contents(value: Any, summary: Summary) -> Iterable[object]:
    """What an object holds outside its attributes."""
    if isinstance(value, Mapping):  # in its own order, which a loop over it would follow
        return [getattr(value, "default_factory", None), *map(tuple, value.items())]
    if isinstance(value, list | tuple | deque):
        return [getattr(value, "maxlen", None), *value]
    if isinstance(value, set | frozenset):  # whose order differs between processes
        return sorted(_member_print(member, summary) for member in value)
    if isinstance(value, np.ndarray):
        return [value.shape, *value.flat] if value.dtype.hasobject else [np.asarray(value)]
    if isinstance(value, types.GeneratorType):
        frame = value.gi_frame
        return [value.gi_code, frame and (frame.f_lasti, dict(frame.f_locals))]
    # A type written in C shows its state only to pickle: a generator of numbers, a pattern.
    if _has_hidden_state(type(value)):
        with suppress(Exception):
            reduced = value.__reduce_ex__(4)
            return [reduced] if isinstance(reduced, str) else reduced[1:3]
        with suppress(TypeError):
            return [bytes(memoryview(value))]
        if hasattr(value, "pattern"):
            return [value.pattern, value.flags]
    if isinstance(value, np.ufunc) and not attributes(value):  # in an old NumPy
        return [value.__name__]
    return ()


def _has_hidden_state(kind: type) -> bool:
    return any(
        isinstance(vars(base).get("__new__"), types.BuiltinFunctionType)
        or "pattern" in vars(base)
        or "__reduce__" in vars(base)
        for base in kind.__mro__[:-1]
    )


def _member_print(member: object, summary: Summary) -> str:
    """A set's member may lead back to the set, so the sets within it count only by their size."""

    def shallow(value: object) -> Iterable[object] | None:
        return ["set", len(value)] if isinstance(value, set) else summary(value)

    return fingerprint(member, shallow)


def attributes(value: object) -> list[tuple[str, object]]:
    """By name, slots included. What a `cached_property` has stored follows from the rest."""
    found = dict(getattr(value, "__dict__", None) or {})
    for base in type(value).__mro__:
        for name, member in vars(base).items():
            if isinstance(member, cached_property):
                found.pop(name, None)
            elif isinstance(member, types.MemberDescriptorType) and "__slots__" in vars(base):
                with suppress(AttributeError):
                    found[name] = member.__get__(value)
    kept = [item for item in found.items() if not isinstance(item[1], GivenName)]
    return sorted(kept, key=lambda item: str(item[0]))


def _torch_module_parts(module: Any) -> list[object]:
    """Its layers, weights and settings, but not the last output or the optimiser that it keeps."""
    settings = [
        (name, value)
        for name, value in attributes(module)
        if name != _TRAINING and _is_setting(module, name, value)
    ]
    weights = [*module.named_parameters(recurse=False), *module.named_buffers(recurse=False)]
    return [type(module), settings, weights, list(module.named_children())]


def _is_setting(module: Any, name: str, value: Any) -> bool:
    if name.startswith("_"):  # torch's own are containers or None
        return _is_followed(type(module)) and isinstance(value, str | int | float)
    if _package(type(value)) == "torch":
        return False
    return isinstance(value, _SETTINGS) or inspect.isroutine(value) or _is_followed(type(value))


def _package(value: Any) -> str:
    return str(getattr(value, "__module__", None) or "").partition(".")[0]


def _is_followed(value: Any) -> bool:
    """The user's code is followed. A library's is only named, and ours without its module."""
    if _package(value).startswith(("skipbo_user_", "__main__")):
        return True
    if _package(value) in _OURS:
        return False
    if isinstance(value, types.FunctionType):
        return not is_library_file(value.__code__.co_filename)
    module = real_module(sys.modules.get(value.__module__))
    return module is None or not is_library_file(getattr(module, "__file__", None))


def _class_parts(kind: type) -> Iterator[object]:
    yield kind.__qualname__
    if _is_followed(kind):
        yield kind.__bases__
        for name, member in sorted(vars(kind).items()):
            if name not in _NOT_THE_AUTHORS and (not name.startswith("__") or callable(member)):
                yield name, None if inspect.ismemberdescriptor(member) else member


def _function_parts(function: types.FunctionType) -> Iterator[object]:
    if not _is_followed(function):
        yield _package(function), function.__qualname__
    else:
        yield function.__code__, function.__defaults__, function.__kwdefaults__
        yield attributes(function)
        yield from _globals_used(function)
    for cell in function.__closure__ or ():  # also a library's decorator around the user's code
        with suppress(ValueError):  # not yet set
            if _is_followed(function) or inspect.isfunction(cell.cell_contents):
                yield cell.cell_contents


def _code_parts(code: types.CodeType) -> list[object]:
    arguments = code.co_argcount, code.co_kwonlyargcount
    return [code.co_code, code.co_consts, code.co_names, code.co_exceptiontable, arguments]


def _globals_used(function: types.FunctionType) -> Iterator[object]:
    """The globals that it reads, and whatever it may take from the user's other modules."""
    steps = list(_instructions(function.__code__))
    names = sorted({step.argval for step in steps if step.opcode in dis.hasname})
    read = sorted({step.argval for step in steps if step.opname in ("LOAD_GLOBAL", "LOAD_NAME")})
    values = [function.__globals__.get(name) for name in read]
    yield values
    values = [*values, *_imported_by(steps)]
    for cell in function.__closure__ or ():
        with suppress(ValueError):
            values = [*values, cell.cell_contents]
    modules = {id(one): one for one in map(real_module, values) if _is_users_module(one)}
    waiting = list(modules.values())
    while waiting:
        members = vars(waiting.pop())
        for member in (real_module(members[name]) for name in names if name in members):
            yield member
            if _is_users_module(member) and id(member) not in modules:
                waiting.append(modules.setdefault(id(member), member))


def _imported_by(steps: Iterable[dis.Instruction]) -> Iterator[object]:
    """The user's modules that a function imports as it runs. It may not have run yet."""
    for name in (step.argval for step in steps if step.opname == "IMPORT_NAME"):
        top = name.partition(".")[0]
        with suppress(Exception):  # the function will meet the same fault, or it may handle it
            spec = find_spec(top)
            if spec is not None and top not in _OURS and not is_library_file(spec.origin):
                yield from [import_module(name), import_module(top)]


def _is_users_module(value: object) -> bool:
    return (
        isinstance(value, types.ModuleType)
        and value.__name__.partition(".")[0] not in _OURS
        and not is_library_file(getattr(value, "__file__", None))
    )


def _instructions(code: types.CodeType) -> Iterator[dis.Instruction]:
    yield from dis.get_instructions(code)
    for constant in code.co_consts:
        if isinstance(constant, types.CodeType):
            yield from _instructions(constant)
