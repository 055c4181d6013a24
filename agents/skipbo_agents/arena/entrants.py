"""Who enters a tournament or the benchmark: `name=agent`, patterns, and names from folders."""

import glob
import os
import re
import shlex
from pathlib import PurePath

from skipbo_agents.arena.play.entry import listed
from skipbo_agents.errors import AgentError
from skipbo_agents.loading.spec import COMMAND, words_of

_NAMED = re.compile(r"([^=():/\\]+)=(.+)", re.DOTALL)
_CODE = re.compile(r"(.+?\.py)(\s*:.+)", re.DOTALL | re.I)
_STORED = re.compile(r"(.+?)(\([^/\\]*=.*\))?", re.DOTALL)


def split_name(text: str) -> tuple[str | None, str]:
    """`name=agent` in its two parts. A path may have an `=` of its own."""
    if text.startswith(COMMAND):
        return None, text
    code = _CODE.fullmatch(text)
    named = None if os.path.exists(code[1] if code else text) else _NAMED.fullmatch(text)
    return (named[1].strip(), named[2].strip()) if named else (None, text)


def expand(pattern: str) -> dict[str, str]:
    """The agents that a pattern matches, by name. Any other text is one agent with no name.

    No shell expands `class/*/bot.py:act`, or a pattern after `name=`.
    """
    if pattern.startswith(COMMAND):
        return _commands(pattern)
    code = _CODE.fullmatch(pattern)
    parts = code or _STORED.fullmatch(pattern)
    place, rest = (parts[1], parts[2] or "") if parts else (pattern, "")
    if os.path.exists(place) or not set(place) & set("*?[") or place.endswith(")"):
        return {"": pattern}
    found = {  # a run is named by its path, as a shell would
        _what_differs(place, path) if code else path + rest: path + rest
        for path in sorted(glob.glob(os.path.expanduser(place), recursive=True))
        if code or os.path.isdir(path) or path.lower().endswith((".safetensors", ".zip"))
    }
    if not found and set(place) & set("*?"):
        if not code and place.lower().endswith(".py"):
            raise AgentError(f"say which class or function of each file is the agent: {place}:act")
        wanted = "file" if code else "run's folder or weights file"
        raise AgentError(f"{place} matches no {wanted}; check the pattern")
    return found or {"": pattern}


def _commands(pattern: str) -> dict[str, str]:
    words = words_of(pattern.removeprefix(COMMAND))
    for at, word in enumerate(words):
        if set(word) & set("*?[") and (paths := sorted(glob.glob(word, recursive=True))):
            lines = (shlex.join([*words[:at], path, *words[at + 1 :]]) for path in paths)
            names = (_what_differs(word, path) for path in paths)
            return {name: COMMAND + line for name, line in zip(names, lines, strict=True)}
        if "*" in word and "/" in word and " " not in word:
            raise AgentError(f"{word} matches no file; check the pattern")
    return {"": pattern}


def entrants(agents: object) -> list[tuple[str | None, object]]:
    """Each agent, with its name if it has been given one."""
    found: list[tuple[str | None, object]] = []
    for name, given in listed(agents):
        if name is None and isinstance(given, str):
            prefix, pattern = split_name(given.strip())
            for own, agent in expand(pattern).items():
                found.append(("/".join(filter(None, (prefix, own))) or None, agent))
        else:
            found.append((name, given))
    return found


def _what_differs(pattern: str, path: str) -> str:
    """The parts of the path that the pattern leaves open: `ada` for `class/*/bot.py`.

    It doesn't depend on the other matches, so a name stays when a late entrant joins.
    """
    wanted, parts = PurePath(os.path.expanduser(pattern)).parts, PurePath(path).parts
    free = [place for place, part in enumerate(wanted) if set(part) & set("*?[")]
    kept = parts[free[0] : len(parts) - (len(wanted) - 1 - free[-1])]
    return "/".join(kept).removesuffix(PurePath(pattern).suffix)
