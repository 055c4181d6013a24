"""A hash of all that a kernel's machine code follows from.

That is its code, every kernel and constant that it reaches, the compiler and the processor. Paths,
dates and comments don't count, so an upgrade or an edit compiles only what it changed.
"""

import hashlib
import sys
from collections.abc import Iterable, Iterator
from functools import cache
from pathlib import Path
from types import CodeType, FunctionType, ModuleType
from typing import Any

import llvmlite
import numba
import numpy as np
from numba.core.dispatcher import Dispatcher

_LIBRARIES = {"numba", "llvmlite", "numpy", *sys.stdlib_module_names}  # their versions count
_WRITE_NO_CODE = ("__init__", "cache", "cache_key", "events")  # of the modules in this folder
_SETTINGS = ("BOUNDSCHECK", "OPT", "LOOP_VECTORIZE", "SLP_VECTORIZE", "DEBUGINFO_DEFAULT")
_described: dict[Dispatcher, tuple[bytes, list[Any]]] = {}


class Unkeyable(Exception):
    """The kernel reaches a value whose changes we could not notice."""


def cache_key(kernel: Dispatcher, arguments: tuple[Any, ...]) -> str:
    processor = kernel.targetctx.codegen().magic_tuple()
    settings = [getattr(numba.config, name, None) for name in _SETTINGS]
    fields = list(_field_names(arguments))
    digest = hashlib.sha256(_compiler() + repr((processor, settings, arguments, fields)).encode())
    reached: list[Any] = [kernel]
    places = {kernel: 0}
    for function in reached:
        own, callees = _own_part(function)
        for callee in callees:
            if places.setdefault(callee, len(reached)) == len(reached):
                reached.append(callee)
        digest.update(own + repr([places[callee] for callee in callees]).encode())
    return digest.hexdigest()[:32]


def _field_names(kinds: Iterable[Any]) -> Iterator[object]:
    """A named tuple's type shows its name and its items' types, but not which field is which."""
    for kind in kinds:
        if isinstance(kind, numba.types.BaseTuple):
            yield getattr(kind, "fields", None)
            yield from _field_names(kind.types)


@cache
def _compiler() -> bytes:
    """The versions, and our own additions to the compiler, whose source counts whole."""
    versions = (sys.version_info[:2], numba.__version__, llvmlite.__version__, np.__version__)
    files = sorted(Path(__file__).parent.glob("*.py"))
    sources = (file.read_bytes() for file in files if file.stem not in _WRITE_NO_CODE)
    return hashlib.sha256(b"".join([repr(versions).encode(), *sources])).digest()


def _own_part(function: Any) -> tuple[bytes, list[Any]]:
    """A hash of one function with its constants, and the functions that it names."""
    if not isinstance(function, Dispatcher):
        return _describe(function, None)
    if not function.overloads or function not in _described:  # compiling freezes its constants
        _described[function] = _describe(function.py_func, function)
    return _described[function]


def _describe(function: FunctionType, kernel: Dispatcher | None) -> tuple[bytes, list[Any]]:
    callees: list[Any] = []
    options = None if kernel is None else (sorted(kernel.targetoptions.items()), kernel.locals)
    values = [function.__defaults__, *(cell.cell_contents for cell in function.__closure__ or ())]
    names = dict.fromkeys(_names(function.__code__))
    values += [(name, function.__globals__[name]) for name in names if name in function.__globals__]
    parts = [f"{function.__module__}.{function.__qualname__} {options}"]
    parts += _parts((function.__code__, *values), names, callees)
    return hashlib.sha256("\0".join(parts).encode(errors="replace")).digest(), callees


def _names(code: CodeType) -> Iterator[str]:
    """The globals that the code reads, and its attributes too, which does no harm."""
    yield from code.co_names
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _names(constant)


def _parts(value: Any, names: dict[str, None], callees: list[Any]) -> Iterator[str]:
    if value is None or isinstance(value, int | float | str | bytes | slice | np.generic):
        yield f"{type(value).__name__} {value!r}"
    elif isinstance(value, tuple):
        yield f"tuple {len(value)} {getattr(value, '_fields', '')}"
        for item in value:
            yield from _parts(item, names, callees)
    elif isinstance(value, CodeType):
        yield f"{value.co_code.hex()} {value.co_names} {value.co_varnames}"
        yield from _parts(value.co_consts, names, callees)
    elif isinstance(value, np.ndarray):
        yield f"{value.dtype} {value.shape} {hashlib.sha256(value.tobytes()).hexdigest()}"
    elif isinstance(value, np.dtype):
        yield _layout(value)
    elif isinstance(value, frozenset):
        yield repr(sorted(map(repr, value)))
    elif isinstance(value, ModuleType):
        yield value.__name__
        for name in () if _in_library(value.__name__) else names:
            if name in vars(value):
                others = {other: None for other in names if other != name}
                yield from _parts((name, vars(value)[name]), others, callees)
    else:
        yield _code_part(value, callees)


def _code_part(value: Any, callees: list[Any]) -> str:
    code = getattr(value, "_defn", value)  # an intrinsic's
    home = getattr(code, "__module__", None) or type(code).__module__
    if isinstance(code, Dispatcher) or (isinstance(code, FunctionType) and not _in_library(home)):
        callees.append(code)
        return "function"
    is_named_tuple = isinstance(code, type) and issubclass(code, tuple)
    if (is_named_tuple or _in_library(home)) and hasattr(code, "__name__"):
        return f"{home}.{code.__name__} {getattr(code, '_fields', '')}"
    raise Unkeyable(repr(type(value)))


@cache
def _layout(dtype: np.dtype[Any]) -> str:
    return repr(dtype)


def _in_library(module: str) -> bool:
    """Or among our additions to the compiler."""
    return module.partition(".")[0] in _LIBRARIES or module.startswith(__package__)
