"""Imports a user's own code."""

import hashlib
import os
import pickle
import sys
import traceback
from functools import reduce
from importlib import import_module
from importlib.machinery import PathFinder
from pathlib import Path
from types import ModuleType
from typing import Any

import cloudpickle

from skipbo_agents.errors import AgentError
from skipbo_agents.loading import neighbours
from skipbo_agents.loading.spec import Spec
from skipbo_env.base.errors import unknown
from skipbo_env.files import read_text

_PACKAGE = str(Path(__file__).parents[1])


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
    folder = spec.folder or os.getcwd()
    neighbours.open_folder(folder)
    if PathFinder.find_spec(spec.source.partition(".")[0], neighbours.programs_path()):
        return import_module(spec.source)
    return neighbours.import_from(folder, spec.source)


def _run_file(path: Path) -> ModuleType:
    """The module is named for its text, so an edited file runs anew and shadows no other."""
    source = read_text(path)
    name = "skipbo_user_" + hashlib.sha256(ascii((path, source)).encode()).hexdigest()[:16]
    neighbours.open_folder(str(path.parent))
    if name not in sys.modules:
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
    return [*neighbours.programs_path(), os.getcwd(), *neighbours.folders()]


def pickled(agent: object) -> bytes:
    """For `unpickled` in another process, where its code finds the same neighbours as here."""
    return pickle.dumps(
        (neighbours.folders(), neighbours.programs_path(), cloudpickle.dumps(agent))
    )


def unpickled(content: bytes) -> Any:
    folders, programs_path, agent = pickle.loads(content)
    for folder in filter(os.path.isdir, folders):
        neighbours.open_folder(folder, programs_path)
    return pickle.loads(agent)
