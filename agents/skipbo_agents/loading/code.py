"""Imports a user's own code."""

import hashlib
import os
import sys
import traceback
from functools import reduce
from importlib import import_module, invalidate_caches
from importlib.machinery import PathFinder
from pathlib import Path
from types import ModuleType
from typing import Any

import cloudpickle

from skipbo_agents.errors import AgentError
from skipbo_agents.loading.spec import Spec
from skipbo_env.errors import unknown
from skipbo_env.files import read_text

_PACKAGE = str(Path(__file__).parents[1])
_added: set[str] = set()  # the folders that we put on sys.path


def find(spec: Spec) -> Any:
    """The class, function or object that a `file` or `module` spec names."""
    try:
        module = _run_file(Path(spec.source)) if spec.kind == "file" else _import(spec)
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


def describe(error: BaseException) -> str:
    """An exception in one line, with the last place in the user's code that it passed."""
    lines = traceback.format_exception_only(error)
    text = " ".join(lines[-1 if isinstance(error, SyntaxError) else 0].split())[:500]
    places = [
        (frame.filename, frame.lineno)
        for frame in traceback.extract_tb(error.__traceback__)
        if not frame.filename.startswith((_PACKAGE, "<frozen"))
        and not {"skipbo_env", "site-packages", "importlib"} & set(Path(frame.filename).parts)
    ]
    if isinstance(error, SyntaxError) and error.filename:
        places.append((error.filename, error.lineno))
    return f"{text} ({Path(places[-1][0]).name}, line {places[-1][1]})" if places else text


def _import(spec: Spec) -> ModuleType:
    _search_in(spec.folder or os.getcwd())
    return import_module(spec.source)


def _run_file(path: Path) -> ModuleType:
    """The module is named for its text, so an edited file runs anew and shadows no other."""
    source = read_text(path)
    name = "skipbo_user_" + hashlib.sha256(ascii((path, source)).encode()).hexdigest()[:16]
    if name not in sys.modules:
        _search_in(str(path.parent))
        module = sys.modules[name] = ModuleType(name)
        module.__file__ = str(path)
        try:
            exec(compile(source, path, "exec", dont_inherit=True), vars(module))
        except BaseException:
            del sys.modules[name]
            raise
        cloudpickle.register_pickle_by_value(module)  # no other process could import that name
    return sys.modules[name]


def import_path() -> list[str]:
    """Where a `module` spec is looked for, in order. Other agents' folders come last."""
    return [*(folder for folder in sys.path if folder not in _added), os.getcwd(), *sorted(_added)]


def _search_in(folder: str) -> None:
    """Let the code import its neighbours. They come last, so none can replace a library."""
    if folder not in sys.path:
        sys.path.append(folder)
        _added.add(folder)
    # Two versions of a bot, in two folders, each get their own module of the same name.
    for other in sorted(_added.intersection(sys.path) - {folder}):
        sys.path.remove(other)
        sys.path.append(other)
        for name, module in list(sys.modules.items()):
            top = name.partition(".")[0]
            file = getattr(module, "__dict__", {}).get("__file__") or ""
            if file.startswith(os.path.join(other, top)) and PathFinder.find_spec(top, [folder]):
                del sys.modules[name]
    invalidate_caches()
