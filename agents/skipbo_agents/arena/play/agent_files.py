"""The files that an agent is made from. They are hashed, and sent along to a cluster."""

import ast
import os
import re
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import replace
from importlib.machinery import PathFinder
from pathlib import Path
from typing import Any

from skipbo_agents.loading.code import import_path
from skipbo_agents.loading.neighbours import OURS, is_library_file, programs_path
from skipbo_agents.loading.spec import BEST_WEIGHTS, Spec
from skipbo_env.files import read_text

_IMPORTERS = ("import_module", "__import__")
_WRITERS = re.compile(r"write|save|dump|^to_|touch|mkdir|makedirs|unlink|remove|Handler|Config")
_WRITING_MODE = re.compile(r"[bt]?[wax][bt+]*|r[bt]?\+[bt]?")
_MODELS = (".safetensors", ".zip", ".pt", ".pth", ".onnx", ".npy", ".npz")


def agent_files(spec: Spec, by_statement_only: bool = False) -> dict[str, Path]:
    """By the place that each takes in a new folder: the weights, or the code with the neighbours
    that it imports, and any file that an argument names."""
    code = _Code(by_statement_only)
    files, source = code.files, Path(spec.source)
    if spec.kind in ("weights", "zip", "file"):
        files[_main_file(spec)] = source
    if spec.kind == "file":
        code.add_neighbours(source, source.parent)
    elif spec.kind == "module" and (root := _root_of(spec.source.partition(".")[0])):
        code.add_module(spec.source, root)
    for key, value in [*enumerate(spec.args), *spec.kwargs.items()]:
        if isinstance(value, str) and os.path.isfile(value):
            files[f"argument-{key}{Path(value).suffix}"] = Path(value).absolute()
    return files


def data_files(spec: Spec) -> dict[str, Path]:
    """Files that the code names in quotes and doesn't seem to write, and the models in a folder
    that it or an argument names. This is a guess: a name that is put together is missed."""
    found: dict[str, Path] = {}
    files = agent_files(spec)
    for file in (path for path in files.values() if path.suffix.lower() == ".py"):
        for text in _texts_read(_tree(file)):
            found |= _named_by(text, Path.cwd()) | _named_by(text, file.parent)
    for value in (*spec.args, *spec.kwargs.values()):
        found |= _named_by(value, Path.cwd()) if isinstance(value, str) else {}
    found |= _modules_elsewhere(files.values())
    return {name: path for name, path in found.items() if path not in files.values()}


def _modules_elsewhere(files: Iterable[Path]) -> dict[str, Path]:
    """The user's own modules that the code imports from other folders than its own."""
    code, path = _Code(by_statement_only=False), list(map(Path, [*programs_path(), "."]))
    for file in (file for file in files if file.suffix.lower() == ".py"):
        tree = _tree(file)
        roots = [file.parent, *_put_on_path(file, tree), *path]
        for name in code.imports(tree, ()):
            top = name.partition(".")[0]
            root = next((one for one in roots if PathFinder.find_spec(top, [str(one)])), None)
            if root and top not in OURS and not is_library_file(str(root / top)):
                code.add_module(name, root.resolve())
    return {place.removeprefix("code/"): file for place, file in code.files.items()}


def _put_on_path(file: Path, tree: ast.AST) -> list[Path]:
    """The folders that a file may mean, if it adds to `sys.path`."""
    if "sys.path" not in ast.unparse(tree):
        return []
    near, texts = file.parents[:3], sorted(set(map(_path_in, ast.walk(tree))))
    return [folder / text for folder in near for text in texts if os.path.isdir(folder / text)]


def _named_by(text: str, folder: Path) -> dict[str, Path]:
    if not text.strip("./\\ ") or text.lower().endswith(".log"):
        return {}
    if os.path.isfile(folder / text):
        return {text: folder / text}
    inside = sorted((folder / text).glob("*")) if os.path.isdir(folder / text) else ()
    # Of a run that still trains, only the best weights play.
    models = [path for path in inside if path.name == BEST_WEIGHTS] or inside
    return {f"{text}/{p.name}": p for p in models if p.suffix.lower() in _MODELS and p.is_file()}


def _texts_read(tree: ast.AST) -> set[str]:
    """Each text, and each `"folder" / "file"`, but those that reach a call which writes."""
    nodes = list(ast.walk(tree))
    written = {word for node in nodes if _writes(node) for word in _words(node)}
    for node in nodes:
        if isinstance(node, ast.Assign) and written & set().union(*map(_words, node.targets)):
            written |= _words(node.value)
    texts = {_path_in(node) for node in nodes} - {""}
    return {text for text in texts if not {text, text.rpartition("/")[2]} & written}


def _path_in(node: ast.AST) -> str:
    if isinstance(node, ast.BinOp) and isinstance(node.op, ast.Div):
        return "/".join(filter(None, map(_path_in, (node.left, node.right))))
    if isinstance(node, ast.Call) and _called(node) in ("join", "joinpath", "Path"):
        return "/".join(filter(None, map(_path_in, node.args)))
    return node.value if isinstance(node, ast.Constant) and isinstance(node.value, str) else ""


def _called(node: ast.Call) -> str:
    return str(getattr(node.func, "attr", None) or getattr(node.func, "id", ""))


def _writes(node: ast.AST) -> bool:
    if not isinstance(node, ast.Call):
        return False
    modes = map(_path_in, [*node.args, *(word.value for word in node.keywords)])
    opened = _called(node) == "open" and any(map(_WRITING_MODE.fullmatch, modes))
    return opened or bool(_WRITERS.search(_called(node)))


def _words(node: ast.AST) -> set[str]:
    """The texts and the names in an expression."""
    words = (_path_in(n) or getattr(n, "id", getattr(n, "attr", "")) for n in ast.walk(node))
    return set(words) - {"", "self"}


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


class _Code:
    """Gathers modules, and those that they import from the same folder."""

    def __init__(self, by_statement_only: bool) -> None:
        self.files: dict[str, Path] = {}
        self._by_statement_only = by_statement_only

    def add_module(self, name: str, root: Path) -> None:
        path = root
        for part in name.split("."):
            path /= part
            for file in (path / "__init__.py", path.with_name(f"{path.name}.py")):
                place = f"code/{file.relative_to(root).as_posix()}"
                if place not in self.files and os.path.isfile(file):
                    self.files[place] = file
                    self.add_neighbours(file, root)

    def add_neighbours(self, file: Path, root: Path) -> None:
        package = file.relative_to(root).parts[:-1]
        installed = root.name in ("site-packages", "dist-packages")
        for name in self.imports(_tree(file), package):
            if not installed or name.partition(".")[0] in package[:1]:
                self.add_module(name, root)

    def imports(self, tree: ast.AST, package: tuple[str, ...]) -> Iterator[str]:
        nodes = list(ast.walk(tree))
        for node in nodes:
            if isinstance(node, ast.Import):
                yield from (alias.name for alias in node.names)
            elif isinstance(node, ast.ImportFrom):
                base = package[: len(package) + 1 - node.level] if node.level else ()
                for alias in node.names:
                    yield ".".join(filter(None, (*base, node.module, alias.name)))
        calls = (_called(node) for node in nodes if isinstance(node, ast.Call))
        if not self._by_statement_only and any(name in _IMPORTERS for name in calls):
            for text in map(_path_in, nodes):  # any of them may be the name that it is given
                name = ".".join((*package, text[1:])) if text.startswith(".") else text
                if all(map(str.isidentifier, name.split("."))):
                    yield name


def _tree(file: Path) -> ast.AST:
    with suppress(SyntaxError, ValueError, RecursionError):  # loading it will say what is wrong
        return ast.parse(read_text(file))
    return ast.Module([], [])
