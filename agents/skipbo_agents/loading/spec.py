"""Reads the text that names an agent, without running anything."""

import ast
import os
import re
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal

from skipbo_agents.errors import AgentError
from skipbo_agents.shipped import SHIPPED
from skipbo_env.errors import shorten, unknown

MAX_SPEC = 4096  # characters
BEST_WEIGHTS = "best.safetensors"
_FORMS = "a run's folder, a .safetensors or .zip file, file.py:Class or module:Class"
_DOTTED = r"[^\W\d]\w*(?:\.[^\W\d]\w*)*"
_CALL = r"\s*(?P<call>\(.*\))?"
_NAME = re.compile(rf"(?P<name>\w+){_CALL}", re.DOTALL)
# The file's own colons, as after a drive letter, are not preceded by ".py".
_FILE = re.compile(rf"(?P<file>.+?\.py)\s*:\s*(?P<name>{_DOTTED}){_CALL}", re.DOTALL | re.I)
_MODULE = re.compile(rf"(?P<module>{_DOTTED})\s*:\s*(?P<name>{_DOTTED}){_CALL}", re.DOTALL)


@dataclass(frozen=True)
class Spec:
    kind: Literal["shipped", "weights", "zip", "file", "module"]
    source: str  # a shipped agent's name, an absolute path or a module
    attribute: str = ""
    args: tuple[Any, ...] = ()
    kwargs: dict[str, Any] = field(default_factory=dict)
    folder: str = ""  # where else to look for a module; by default the current folder


# On a cluster's worker: the copies of files that another machine named, by that name.
STAND_INS: dict[str, Spec] = {}


def parse(given: str | os.PathLike[str]) -> Spec:
    text = os.fspath(given).strip()
    if text in STAND_INS:
        return STAND_INS[text]
    if not text or len(text) > MAX_SPEC or "\0" in text:
        raise AgentError(f"{shorten(text)} names no agent; give a shipped name, {_FORMS}")
    named = _NAME.fullmatch(text)
    if named and isinstance(given, str) and named["name"].lower() in SHIPPED:
        return Spec("shipped", named["name"].lower(), "", *_arguments(named["call"]))
    path = _absolute(text)
    if os.path.exists(path):
        return _stored(path, text)
    if found := _FILE.fullmatch(text):
        path = _absolute(found["file"])
        if not os.path.isfile(path):
            raise AgentError(f"there is no file {found['file']}; check the agent's path")
        return Spec("file", str(path), found["name"], *_arguments(found["call"]))
    if (found := _MODULE.fullmatch(text)) and not text.lower().endswith((".zip", ".safetensors")):
        return Spec("module", found["module"], found["name"], *_arguments(found["call"]))
    if os.path.isfile(f"{path}.zip"):  # SB3's `save` adds the suffix by itself
        return Spec("zip", f"{path}.zip")
    if text.count("(") != text.count(")"):
        raise AgentError(f"the brackets in {shorten(text)} don't match; write champion(level=2)")
    if named:
        raise AgentError(f"{unknown('agent', named['name'], SHIPPED)} (or give {_FORMS})")
    raise AgentError(f"there is no file or folder {text}; an agent is a shipped name, {_FORMS}")


def _absolute(text: str) -> Path:
    return Path(os.path.abspath(os.path.expanduser(text)))


def _stored(path: Path, text: str) -> Spec:
    suffix = path.suffix.lower()
    if path.is_dir():
        if not (path / BEST_WEIGHTS).is_file():
            raise AgentError(
                f"{text} holds no {BEST_WEIGHTS}; give the folder of a run that has saved its "
                "weights, or a .safetensors file"
            )
        return Spec("weights", str(path / BEST_WEIGHTS))
    if suffix in (".safetensors", ".zip"):
        return Spec("zip" if suffix == ".zip" else "weights", str(path))
    if suffix == ".py":
        raise AgentError(f"say which class or function of {text} is the agent: {text}:MyBot")
    raise AgentError(f"{text} is not an agent; give {_FORMS}")


def _arguments(call: str | None) -> tuple[tuple[Any, ...], dict[str, Any]]:
    if call is None:
        return (), {}
    try:
        node = ast.parse(f"agent{call}", mode="eval").body
        if not isinstance(node, ast.Call) or not isinstance(node.func, ast.Name):
            raise ValueError(call)
        kwargs = {word.arg: _literal(word.value) for word in node.keywords if word.arg}
        if len(kwargs) != len(node.keywords):
            raise ValueError(call)
        return tuple(map(_literal, node.args)), kwargs
    except (SyntaxError, ValueError, TypeError, RecursionError, MemoryError):
        raise AgentError(
            f"can't read the arguments {shorten(call)}; give each once, as a Python literal, "
            "with text in quotes: Bot(risk=0.3, style='bold')"
        ) from None


def _literal(node: ast.expr) -> Any:
    if isinstance(node, ast.Name) and node.id.lower() in ("true", "false"):
        return node.id.lower() == "true"
    return ast.literal_eval(node)
