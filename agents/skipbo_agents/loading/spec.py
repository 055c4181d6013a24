"""Reads the text that names an agent, without running anything."""

import ast
import glob
import os
import re
import shlex
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal

from skipbo_agents import shipped
from skipbo_agents.errors import AgentError
from skipbo_agents.shipped import RESERVED
from skipbo_env.base.errors import shorten, unknown

MAX_SPEC = 4096  # characters
BEST_WEIGHTS = "best.safetensors"
COMMAND = "cmd:"
_OPTIONS_UNSET = (("level", 1), ("sample", False))
_FORMS = "a run's folder, a .safetensors or .zip file, file.py:Class, module:Class or cmd:COMMAND"
_DOTTED = r"[^\W\d]\w*(?:\.[^\W\d]\w*)*"
_CALL = r"\s*(?P<call>\(.*\))?"
_NAME = re.compile(rf"(?P<name>\w+(?:-[vV]\d+)?){_CALL}", re.DOTALL)
# The file's own colons, as after a drive letter, are not preceded by ".py".
_FILE = re.compile(rf"(?P<file>.+?\.py)\s*:\s*(?P<name>{_DOTTED}){_CALL}", re.DOTALL | re.I)
_MODULE = re.compile(rf"(?P<module>{_DOTTED})\s*:\s*(?P<name>{_DOTTED}){_CALL}", re.DOTALL)


@dataclass(frozen=True)
class Spec:
    kind: Literal["shipped", "weights", "zip", "file", "module", "command", "llm"]
    source: str  # a key of SHIPPED, an absolute path, a module or a command
    attribute: str = ""
    args: tuple[Any, ...] = ()  # a command's are its words
    kwargs: dict[str, Any] = field(default_factory=dict)
    folder: str = ""  # where else to look for a module; by default the current folder
    name: str = field(default="", compare=False)  # as the user wrote it, without the arguments

    @property
    def options(self) -> list[tuple[str, Any]]:
        """The arguments by name, but for those of our own agents that are as usual."""
        unset = () if self.attribute else _OPTIONS_UNSET
        return sorted(item for item in self.kwargs.items() if item not in unset)

    @property
    def full_name(self) -> str:
        words = [*map(repr, self.args), *(f"{key}={value!r}" for key, value in self.kwargs.items())]
        return f"{self.name}({', '.join(words)})" if words else self.name


class GivenName(str):
    """A name that `load` gave, and by which it can load the agent again."""


# On a cluster's worker: the copies of files that another machine named, by that name.
STAND_INS: dict[str, Spec] = {}


def parse(given: str | os.PathLike[str]) -> Spec:
    text = os.fspath(given).strip()
    if text in STAND_INS:
        return STAND_INS[text]
    if not text or len(text) > MAX_SPEC or "\0" in text:
        raise AgentError(f"{shorten(text)} names no agent; give a shipped name, {_FORMS}")
    if text.startswith(COMMAND):
        return Spec("command", text, args=words_of(text.removeprefix(COMMAND)), name=text)
    named = _NAME.fullmatch(text)
    name = named["name"].lower() if named and isinstance(given, str) else ""
    if named and name in RESERVED:
        return Spec("shipped", name, "", *_arguments(named["call"]), name=name)
    if os.path.exists(_absolute(text)):
        return _stored(text)
    if found := _FILE.fullmatch(text):
        path = _absolute(found["file"])
        if not os.path.isfile(path):
            raise _missing("file", found["file"], "check the agent's path")
        return Spec(
            "file", str(path), found["name"], *_arguments(found["call"]), name=found["name"]
        )
    if (found := _MODULE.fullmatch(text)) and not text.lower().endswith((".zip", ".safetensors")):
        arguments = _arguments(found["call"])
        return Spec("module", found["module"], found["name"], *arguments, name=found["name"])
    for place, call in _places(text):
        # SB3's `save` adds the suffix by itself.
        if os.path.exists(_absolute(place)) or os.path.isfile(f"{_absolute(place)}.zip"):
            return _stored(place, call)
    if named and name in shipped.names():
        return Spec("shipped", shipped.names()[name], "", *_arguments(named["call"]), name=name)
    if named and name == "llm":
        return Spec("llm", "llm:LanguageModel", "", *_arguments(named["call"]), name=name)
    if text.count("(") != text.count(")"):
        raise AgentError(f"the brackets in {shorten(text)} don't match; write champion(level=2)")
    if named:
        raise AgentError(f"{unknown('agent', named['name'], shipped.names())} (or give {_FORMS})")
    if re.match(r"\w+=", text):
        raise AgentError(f"only a tournament and the benchmark take NAME=AGENT, as in {text}")
    raise _missing("file or folder", text, f"an agent is a shipped name, {_FORMS}")


def words_of(command: str) -> tuple[str, ...]:
    """A command's words. No shell runs it."""
    try:
        words = shlex.split(command.replace("\\", "/") if os.name == "nt" else command)
    except ValueError:
        raise AgentError(f"the quotes in {shorten(command)} don't match") from None
    if not words:
        raise AgentError('the command is empty; write it in quotes, as in "cmd:node bot.js"')
    return tuple(map(os.path.expanduser, words))


def _missing(what: str, place: str, advice: str) -> AgentError:
    if set(place) & set("*?") or any(found != place for found in glob.glob(place)):
        advice = "name one agent, since only a tournament and the benchmark take patterns"
    return AgentError(f"there is no {what} {place}; {advice}")


def agent_key(given: Spec | str) -> str:
    """The same for all the ways to name one agent."""
    with suppress(AgentError):
        spec = parse(given) if isinstance(given, str) else given
        return repr((spec.source, spec.attribute, spec.args, spec.options))
    return repr(given)


def _places(text: str) -> Iterator[tuple[str, str | None]]:
    """Each way to read the text as a path and its arguments. A path may have brackets too."""
    yield text, None
    for at in range(len(text) - 1, 0, -1) if text.endswith(")") else ():
        if text[at] == "(":
            yield text[:at].rstrip(), text[at:]


def _absolute(text: str) -> Path:
    return Path(os.path.abspath(os.path.expanduser(text)))


def _stored(text: str, call: str | None = None) -> Spec:
    path = _absolute(text)
    if not os.path.exists(path):
        path = Path(f"{path}.zip")
    elif path.is_dir():
        path /= BEST_WEIGHTS
        if not path.is_file():
            hides = f"; the folder hides the shipped {text}, so rename it to play that"
            raise AgentError(
                f"{text} holds no {BEST_WEIGHTS}; give the folder of a run that has saved its "
                f"weights, or a .safetensors file{hides if text in shipped.names() else ''}"
            )
    suffix = path.suffix.lower()
    if suffix == ".zip":
        return Spec("zip", str(path), "", *_arguments(call), name=text)
    if suffix == ".safetensors":
        return Spec("weights", str(path), "", *_arguments(call), name=text)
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
