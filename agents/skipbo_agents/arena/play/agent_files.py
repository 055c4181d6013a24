"""The files that an agent is made from. They are hashed, and sent along to a cluster."""

import ast
import os
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import replace
from importlib.machinery import PathFinder
from pathlib import Path
from typing import Any

from skipbo_agents.loading.code import import_path
from skipbo_agents.loading.spec import Spec
from skipbo_env.files import read_text


def agent_files(spec: Spec) -> dict[str, Path]:
    """By the place that each takes in a new folder: the weights, or the code with the neighbours
    that it imports, and any file that an argument names."""
    files: dict[str, Path] = {}
    source = Path(spec.source)
    if spec.kind in ("weights", "zip"):
        files[_main_file(spec)] = source
    elif spec.kind == "file":
        files[_main_file(spec)] = source
        _add_neighbours(source, source.parent, files)
    elif spec.kind == "module":
        root = _root_of(spec.source.partition(".")[0])
        if root is not None:
            _add_module(spec.source, root, files)
    for key, value in [*enumerate(spec.args), *spec.kwargs.items()]:
        if isinstance(value, str) and os.path.isfile(value):
            files[f"argument-{key}{Path(value).suffix}"] = Path(value).absolute()
    return files


def unpack(spec: Spec, files: Mapping[str, bytes], folder: Path) -> Spec:
    """Write the files into the folder, and return the spec that loads them from there."""
    for place, content in files.items():
        (folder / place).parent.mkdir(parents=True, exist_ok=True)
        (folder / place).write_bytes(content)

    def moved(key: object, value: Any) -> Any:
        place = f"argument-{key}{Path(value).suffix}" if isinstance(value, str) else ""
        return str(folder / place) if place in files else value

    in_folder = spec.kind in ("weights", "zip", "file")
    return replace(
        spec,
        source=str(folder / _main_file(spec)) if in_folder else spec.source,
        folder=str(folder / "code"),
        args=tuple(moved(key, value) for key, value in enumerate(spec.args)),
        kwargs={key: moved(key, value) for key, value in spec.kwargs.items()},
    )


def _main_file(spec: Spec) -> str:
    name = spec.source.replace("\\", "/").rpartition("/")[2]  # perhaps another system's path
    return f"code/{name}" if spec.kind == "file" else f"agent{Path(name).suffix.lower()}"


def _root_of(package: str) -> Path | None:
    """The folder on the import path that holds a module or a package."""
    for folder in import_path():
        found = PathFinder.find_spec(package, [folder])
        if found is not None and (found.origin or folder == os.getcwd()):
            return Path(folder).absolute()
    return None


def _add_module(name: str, root: Path, files: dict[str, Path]) -> None:
    path = root
    for part in name.split("."):
        path /= part
        for file in (path / "__init__.py", path.with_name(f"{path.name}.py")):
            place = f"code/{file.relative_to(root).as_posix()}"
            if place not in files and os.path.isfile(file):
                files[place] = file
                _add_neighbours(file, root, files)


def _add_neighbours(file: Path, root: Path, files: dict[str, Path]) -> None:
    package = file.relative_to(root).parts[:-1]
    installed = root.name in ("site-packages", "dist-packages")
    for name in _imports(file, package):
        if not installed or name.partition(".")[0] in package[:1]:
            _add_module(name, root, files)


def _imports(file: Path, package: tuple[str, ...]) -> Iterator[str]:
    with suppress(SyntaxError, ValueError, RecursionError):  # loading it will say what is wrong
        for node in ast.walk(ast.parse(read_text(file))):
            if isinstance(node, ast.Import):
                yield from (alias.name for alias in node.names)
            elif isinstance(node, ast.ImportFrom):
                base = package[: len(package) + 1 - node.level] if node.level else ()
                for alias in node.names:
                    yield ".".join(filter(None, (*base, node.module, alias.name)))
