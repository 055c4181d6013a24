"""Lets each bot import the modules beside its own file, even where others have the same names.

Python keeps one module of a name. So a name that two folders may claim gets a `_Switch` in
`sys.modules`, which stands for the module of whichever bot's code is asking. That serves every way
to a module: an import inside a function, `importlib`, `pickle` and a package's data files.
"""

import importlib
import os
import pkgutil
import sys
import sysconfig
import threading
from collections.abc import Sequence
from dataclasses import dataclass, field
from importlib.machinery import ModuleSpec, PathFinder
from importlib.util import module_from_spec
from pathlib import Path
from types import FrameType, ModuleType
from typing import Any

_STANDARD = sysconfig.get_path("stdlib") + os.sep
OURS = ("skipbo_env", "skipbo_agents", "skipbo_train", "skipbo_cli")


@dataclass
class _Home:
    """A bot's folder."""

    folder: str
    path_before: frozenset[str]
    """`sys.path` when the first bot there was loaded."""

    @property
    def is_ours(self) -> bool:
        """Whether we put it on `sys.path`, which the program itself had not."""
        return self.folder not in self.path_before

    def roots(self) -> list[str]:
        """The folder, and those within it that its bots have put on `sys.path`."""
        added = (one for one in map(os.path.abspath, sys.path) if one not in self.path_before)
        within = [one for one in added if one.startswith(self.folder + os.sep)]
        return [self.folder, *(one for one in within if one not in _homes)]


@dataclass
class _Modules:
    """The true modules behind the switches."""

    by_place: dict[tuple[str, str], ModuleType] = field(default_factory=dict)  # by root and name
    by_asker: dict[tuple[str, str], ModuleType] = field(default_factory=dict)  # by home and name
    switched: set[str] = field(default_factory=set)  # top-level names


_homes: dict[str, _Home] = {}
_modules = _Modules()
_lock = threading.RLock()


def is_library_file(file: str | None) -> bool:
    """Whether it is part of Python, or installed. A built-in module has no file."""
    if not file or file.startswith((_STANDARD, "<frozen")):
        return True
    return not {"site-packages", "dist-packages"}.isdisjoint(Path(file).parts)


def folders() -> list[str]:
    return list(_homes)


def programs_path() -> list[str]:
    """`sys.path` without what was added for bots."""
    path = list(sys.path)
    for home in _homes.values():
        for root in home.roots()[not home.is_ours :]:
            if root in path:
                del path[len(path) - 1 - path[::-1].index(root)]
    return path


def open_folder(folder: str, programs: Sequence[str] | None = None) -> None:
    """Let the code in a folder import its neighbours. None of them can replace a library.

    `programs` is the `programs_path` of the process that this one took its `sys.path` from.
    """
    with _lock:
        importlib.invalidate_caches()
        before = frozenset(map(os.path.abspath, programs or sys.path))
        home = _homes.setdefault(folder, _Home(folder, before))
        if folder not in map(os.path.abspath, sys.path):
            sys.path.append(folder)
        names = {module.name for module in pkgutil.iter_modules([folder])}
        names |= {path.parent.name for path in Path(folder).glob("*/*.py")}
        for name in filter(str.isidentifier, names - _modules.switched):
            if _root_of_module(name) not in (None, folder) and not _is_library(name):
                _switch(name)
        # What another bot has imported must not reach this one, even if it has no namesake.
        theirs = {r for h in _homes.values() if h is not home and h.is_ours for r in h.roots()}
        for name in [name for name in sys.modules if "." not in name] if theirs else ():
            if not name.startswith("skipbo_user_") and _root_of_module(name) in theirs:
                _switch(name)
        if (theirs or _modules.switched) and _Finder not in sys.meta_path:
            sys.meta_path.insert(0, _Finder)


def import_from(folder: str, name: str) -> ModuleType:
    """Import a module as code in the folder would."""
    asking = {"__file__": os.path.join(folder, "code"), "load": importlib.import_module}
    module: ModuleType = eval("real(load(name))", asking | {"name": name, "real": real_module})
    return module


def real_module(value: Any) -> Any:
    """The module that a switch stands for here. Anything else is returned as it is."""
    return _find(object.__getattribute__(value, "__name__")) if type(value) is _Switch else value


def _root(spec: ModuleSpec | None) -> str | None:
    """The folder in which a top-level module was found."""
    if spec is None:
        return None
    places = list(spec.submodule_search_locations or [spec.origin or ""])
    return os.path.dirname(os.path.abspath(places[0])) if os.path.exists(places[0]) else None


def _root_of_module(name: str) -> str | None:
    """Where a plain import of the name leads."""
    if name not in sys.modules:
        return _root(PathFinder.find_spec(name))
    module = sys.modules[name]
    return _root(vars(module).get("__spec__")) if type(module) is ModuleType else None


def _is_library(name: str) -> bool:
    if name in sys.stdlib_module_names or name in OURS or name == "__main__":
        return True
    root = _root_of_module(name)
    return root is not None and is_library_file(os.path.join(root, name))


def _switch(top: str) -> None:
    root = _root_of_module(top) or ""
    _modules.switched.add(top)
    for name in [name for name in sys.modules if name.partition(".")[0] == top]:
        _modules.by_place[root, name], sys.modules[name] = sys.modules[name], _Switch(name)


def _asker() -> _Home | None:
    """The home of the nearest code on the stack that belongs to a bot."""
    frame: FrameType | None = sys._getframe(1)
    while frame is not None:
        root = os.path.dirname(str(frame.f_globals.get("__file__")))
        package = frame.f_globals.get("__package__")
        for _ in package.split(".") if package else ():
            root = os.path.dirname(root)
        if root in _homes:
            return _homes[root]
        for folder, home in _homes.items():
            if root.startswith(folder) and root in home.roots():
                return home
        frame = frame.f_back
    return None


def _locate(top: str, home: _Home | None) -> ModuleSpec | None:
    """A bot looks in its own folder and then where the program does; others look everywhere."""
    for path in (home.roots(), programs_path()) if home else (programs_path(), sys.path):
        if spec := PathFinder.find_spec(top, path):
            return spec
    return None


def _find(name: str) -> ModuleType:
    home = _asker()
    key = home.folder if home else "", name
    if key in _modules.by_asker:
        return _modules.by_asker[key]
    with _lock:
        parent, _, last = name.rpartition(".")
        spec = _locate(name.partition(".")[0], home)
        place = _root(spec) or "", name
        if parent:
            spec = PathFinder.find_spec(name, getattr(_find(parent), "__path__", []))
        if place not in _modules.by_place:
            if spec is None:
                raise ModuleNotFoundError(f"No module named {name!r}", name=name)
            module = _modules.by_place[place] = module_from_spec(spec)
            try:
                if spec.loader is not None:
                    spec.loader.exec_module(module)
            except BaseException:
                del _modules.by_place[place]
                raise
            if parent:
                setattr(_find(parent), last, module)
        return _modules.by_asker.setdefault(key, _modules.by_place[place])


class _Switch(ModuleType):
    def __getattribute__(self, name: str) -> Any:
        if name in ("__class__", "__reduce__", "__reduce_ex__"):
            return object.__getattribute__(self, name)
        own = object.__getattribute__(self, "__name__")
        try:
            module = _find(own)
        except ModuleNotFoundError as error:
            itself_or_a_parent = f"{own}.".startswith(f"{error.name}.")
            if not (itself_or_a_parent and name.startswith("__")):
                raise
            raise AttributeError(name) from None  # tools look at every module in `sys.modules`
        if not hasattr(module, name) and f"{own}.{name}" in sys.modules:
            return _find(f"{own}.{name}")  # `import` took the other bot's part as done
        return getattr(module, name)

    def __setattr__(self, name: str, value: Any) -> None:
        if type(value) is not _Switch:  # `_find` binds a package's parts itself
            setattr(real_module(self), name, value)

    def __reduce__(self) -> tuple[Any, ...]:
        return importlib.import_module, (object.__getattribute__(self, "__name__"),)


class _Finder:
    """Puts a switch in `sys.modules` wherever a plain import would put one bot's module."""

    @staticmethod
    def find_spec(
        name: str, path: Sequence[str] | None = None, target: object = None
    ) -> ModuleSpec | None:
        top = name.partition(".")[0]
        if top not in _modules.switched:
            roots = {root for home in _homes.values() if home.is_ours for root in home.roots()}
            if top != name or _root_of_module(top) not in roots or _is_library(top):
                return None
            _modules.switched.add(top)
        found = _locate(top, _asker()) if top == name else PathFinder.find_spec(name, path)
        if found is None:
            raise ModuleNotFoundError(f"No module named {name!r}", name=name)
        spec = ModuleSpec(name, _Finder, origin=found.origin)  # type: ignore[arg-type]
        spec.submodule_search_locations = found.submodule_search_locations
        return spec

    @staticmethod
    def create_module(spec: ModuleSpec) -> None:
        """A blank one will do until `exec_module` replaces it."""

    @staticmethod
    def exec_module(module: ModuleType) -> None:
        sys.modules[module.__name__] = _Switch(module.__name__)
        _find(module.__name__)
