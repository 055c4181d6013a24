"""The files that an agent is made from: to know it again, and to send it to a cluster."""

import hashlib
import os
import re
import shutil
import sys
from collections.abc import Mapping
from dataclasses import dataclass, replace
from importlib.machinery import PathFinder
from pathlib import Path
from typing import Any

from skipbo_agents.copies import is_library_file
from skipbo_agents.errors import AgentError
from skipbo_agents.loading.spec import Spec
from skipbo_env.files import read_text

_SCRIPTS = (".py", ".js", ".mjs", ".cjs")
_IMPORTS = re.compile(r"^\s*from\s+(\w+)|\b(?:import|require)(?:_module|__)?\b(.*)", re.MULTILINE)

BOTS_FOLDERS: set[str] = set()  # those that we have put on the import path


def home(spec: Spec) -> Path:
    """The folder that the agent's own files are in."""
    if spec.kind == "module":
        folders = [spec.folder] if spec.folder else [*_programs_path(), os.getcwd()]
        top = spec.source.partition(".")[0]
        found = (one for one in folders if PathFinder.find_spec(top, [one or os.getcwd()]))
        return Path(next(found, folders[-1])).absolute()
    if spec.kind != "command":
        return Path(spec.source).parent
    first = next((Path(word).absolute() for word in _paths_in(spec)), Path.cwd())
    return first if first.is_dir() else first.parent


def _programs_path() -> list[str]:
    return [folder for folder in sys.path if folder not in BOTS_FOLDERS]


def named_files(spec: Spec) -> dict[str, Path]:
    """Its own file, and any that its arguments name, by the words that name them."""
    own = [spec.source] * (spec.kind in ("weights", "zip", "file"))
    return {word: Path(word).absolute() for word in own + _paths_in(spec) if os.path.isfile(word)}


def _paths_in(spec: Spec) -> list[str]:
    words = [word for word in (*spec.args, *spec.kwargs.values()) if isinstance(word, str)]
    if spec.kind == "command" and shutil.which(os.path.basename(words[0])):
        del words[0]  # an interpreter is no part of the agent
    return list(filter(os.path.exists, words))


def loaded_files(spec: Spec) -> list[Path]:
    """Its code, and whatever beside it has a name that a line of imports in that code holds."""
    folder = home(spec)
    files = [file for file in named_files(spec).values() if file.suffix.lower() in _SCRIPTS]
    if spec.kind == "module":
        files = _modules(folder, spec.source.partition(".")[0], ".py")
    for file in files:  # it grows
        lines = " ".join(map(" ".join, _IMPORTS.findall(read_text(file))))
        for word in dict.fromkeys(re.findall(r"[\w-]+", lines)):
            files += [one for one in _modules(folder, word, file.suffix) if one not in files]
    return files


def _modules(folder: Path, name: str, suffix: str) -> list[Path]:
    if is_library_file(folder) or name.startswith("skipbo_") or len(name) > 100:
        return []
    found = [folder / f"{name}{suffix}", *sorted((folder / name).rglob(f"*{suffix}"))]
    return [file for file in found if file.is_file() and not is_library_file(file)]


def digest(file: Path) -> str:
    """A script is the same whatever its line ends are."""
    try:
        if file.suffix.lower() in _SCRIPTS:
            return hashlib.sha256(b"\n".join(file.read_bytes().splitlines())).hexdigest()
        with open(file, "rb") as content:
            return hashlib.file_digest(content, "sha256").hexdigest()
    except OSError as error:
        raise AgentError(f"{file} can't be read: {error.strerror}") from None


def digests(spec: Spec) -> dict[str, str]:
    """Those of `loaded_files`, by their places in the agent's folder."""
    folder = home(spec)
    return {Path(os.path.relpath(f, folder)).as_posix(): digest(f) for f in loaded_files(spec)}


@dataclass(frozen=True)
class Bundle:
    """An agent with its files, for a machine that lacks them."""

    spec: Spec
    folder: str  # where the user has it
    places: Mapping[str, str]  # of the files that the spec names, by its words for them
    contents: Mapping[str, bytes]  # by place

    @classmethod
    def of(cls, spec: Spec) -> "Bundle":
        folder, named = home(spec), named_files(spec)

        def place(file: Path) -> str:
            if file.is_relative_to(folder) and ".." not in file.parts:
                return f"own/{file.relative_to(folder).as_posix()}"
            return f"{digest(file)[:16]}/{file.name}"

        files = [*named.values(), *loaded_files(spec)]
        places = {word: place(file) for word, file in named.items()}
        return cls(spec, str(folder), places, {place(file): file.read_bytes() for file in files})

    def unpack(self, folder: Path) -> Spec:
        """Write the files into the folder, and return the spec that loads them from there."""
        for place, content in self.contents.items():
            (folder / place).parent.mkdir(parents=True, exist_ok=True)
            (folder / place).write_bytes(content)
            (folder / place).chmod(0o700)

        def moved(word: Any) -> Any:
            known = isinstance(word, str) and word in self.places
            return str(folder / self.places[word]) if known else word

        spec = self.spec
        return replace(
            spec,
            source=moved(spec.source),
            folder=str(folder / "own") if self.contents else "",
            args=tuple(map(moved, spec.args)),
            kwargs={key: moved(value) for key, value in spec.kwargs.items()},
        )
