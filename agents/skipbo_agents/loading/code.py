"""Imports a user's own code."""

import hashlib
import os
import sys
from functools import reduce
from importlib import import_module, invalidate_caches
from importlib.machinery import ModuleSpec
from importlib.util import find_spec, module_from_spec
from pathlib import Path
from types import ModuleType
from typing import Any

import cloudpickle

from skipbo_agents.copies import is_library_file
from skipbo_agents.errors import AgentError, describe
from skipbo_agents.loading.sources import BOTS_FOLDERS, home, loaded_files
from skipbo_agents.loading.spec import Spec
from skipbo_env.base.errors import unknown
from skipbo_env.files import read_text

_ran: dict[tuple[Path, str], ModuleType] = {}  # by file and text


def find(spec: Spec, as_main: bool = False) -> Any:
    """The class, function or object that a `file` or `module` spec names."""
    try:
        module = _run_file(spec, as_main) if spec.kind == "file" else _import(spec)
    except AgentError:
        raise
    except (Exception, SystemExit) as error:
        raise AgentError(f"can't import {spec.source}: {describe(error)}") from error
    try:
        return reduce(getattr, spec.attribute.split("."), module)
    except AttributeError:
        own = [
            name
            for name, value in vars(module).items()
            if getattr(value, "__module__", None) == module.__name__
        ]
        problem = unknown("name", spec.attribute, own) if own else "it has no class or function"
        raise AgentError(f"{spec.source}: {problem}") from None


def _import(spec: Spec) -> ModuleType:
    _open_folder(spec)
    return import_module(spec.source)


def _run_file(spec: Spec, as_main: bool) -> ModuleType:
    """The module has its file's name, if that is free. A file that was edited runs anew."""
    path = Path(spec.source)
    source = read_text(path)
    if (path, source) in _ran:
        return _ran[path, source]
    _open_folder(spec)
    name = path.stem
    if not name.isidentifier() or name in sys.modules or _place_of(name) not in (path, None):
        name = "bot_" + hashlib.sha256(ascii((path, source)).encode()).hexdigest()[:12]
    module = sys.modules[name] = module_from_spec(ModuleSpec(name, None, origin=str(path)))
    module.__file__ = str(path)
    if as_main:  # where a pickle that `python bot.py` wrote looks for its classes
        sys.modules["__main__"] = module
    try:
        exec(compile(source, path, "exec", dont_inherit=True), vars(module))
    except BaseException:
        del sys.modules[name]
        raise
    cloudpickle.register_pickle_by_value(module)  # so that a saved model needs no such file
    return _ran.setdefault((path, source), module)


def _open_folder(spec: Spec) -> None:
    """Let a bot import the modules beside it. Python keeps one module of a name for all."""
    folder = home(spec)
    if str(folder) not in sys.path:
        sys.path.append(str(folder))
        BOTS_FOLDERS.add(str(folder))
    invalidate_caches()
    for file in loaded_files(spec)[spec.kind == "file" :]:
        name = file.relative_to(folder).parts[0].removesuffix(".py")
        place = _place_of(name)
        if place and not place.is_relative_to(folder) and not is_library_file(place):
            raise AgentError(
                f"{spec.source} has a module {name}, and this process has another: {place}. Rename "
                "one of them, or play in the arena, where each agent has a process of its own"
            )


def _place_of(name: str) -> Path | None:
    """Where `import name` leads."""
    found = getattr(sys.modules[name], "__spec__", None) if name in sys.modules else find_spec(name)
    if found is None:
        return None
    if found.origin in ("built-in", "frozen"):
        return Path(os.__file__)
    return Path(found.origin or next(iter(found.submodule_search_locations or [""]))).absolute()
