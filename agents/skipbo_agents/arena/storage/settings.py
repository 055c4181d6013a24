"""A folder's `settings.json`, and whether a run may go on from what the folder holds."""

import os
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import cached_property
from importlib.metadata import version
from pathlib import Path
from typing import Any

from skipbo_agents.arena.play.entry import Entry, enter
from skipbo_agents.arena.storage.first_hash import first_hash
from skipbo_agents.arena.storage.formats import json_text
from skipbo_agents.arena.storage.identity import PREFIX, data_hashes, identify
from skipbo_agents.shipped import RESERVED
from skipbo_env import Rules, SkipBoError
from skipbo_env.files import read_json, write_atomic
from skipbo_env.rules.lenient import check_version

VERSION = 1
SETTINGS = "settings.json"
_FIRST_HASH = re.compile(r"[0-9a-f]{64}")
_OPTIONAL = ("luck", "precision")  # written only when they are used

Settings = dict[str, Any]


class KnownAgent:
    """An entry as a folder knows it. Make it before the agent plays, which may change its state."""

    def __init__(self, entry: Entry) -> None:
        self.entry, self.name = entry, entry.name
        self.hash, self.files = identify(entry), data_hashes(entry)

    def to_dict(self) -> Settings:
        return {"name": self.name, "hash": self.hash} | (
            {"files": self.files} if self.files else {}
        )

    def renamed(self, saved: Settings) -> Settings:
        """What a folder keeps of it from now on. A first release's hash may need the old name."""
        same = saved.get("name") == self.name
        return saved if same else {**saved, "name": self.name, "hash": self.hash}

    def is_the_same(self, saved: Any) -> bool | None:
        """Names don't count. None if only playing the saved games again can tell."""
        if not isinstance(saved, dict):
            return False
        if not _FIRST_HASH.fullmatch(str(saved.get("hash"))):
            return saved.get("hash") == self.hash and not self.changed_file(saved)
        if saved["hash"] == self._first_hash:
            return True
        if not self.hash.startswith(PREFIX):
            # Another name proves nothing: a user chose it, or all live champions shared it.
            return _shipped_by_name(saved.get("name")) == self.hash or None
        return None if self._first_hash is None else False

    def changed_file(self, saved: Settings) -> str | None:
        """A file that has appeared since is the agent's own output, or it would have needed it."""
        before = saved.get("files")
        hashes = before.items() if isinstance(before, dict) else ()
        return next((name for name, old in hashes if self.files.get(name) != old), None)

    def difference(self, saved: Any) -> str:
        if not isinstance(saved, dict) or saved.get("name") != self.name:
            return f"{self.name} did not have that place among its agents"
        file = self.changed_file(saved)
        what = f"{file}, which {self.name} reads," if file else f"the agent {self.name}"
        return f"{what} has changed since its games were played"

    @cached_property
    def _first_hash(self) -> str | None:
        return first_hash(self.entry)


def _shipped_by_name(name: object) -> str | None:
    if not isinstance(name, str) or name.partition("(")[0].strip().lower() not in RESERVED:
        return None
    with suppress(SkipBoError):
        return identify(enter(name))
    return None


def cannot_resume(path: Path, difference: str) -> SkipBoError:
    return SkipBoError(f"can't resume {path}: {difference}; undo that, or choose another folder")


def read_settings(path: Path, now: Settings, resume: bool, files: Sequence[str]) -> Settings | None:
    """An old folder's settings, if all but its agents are as `now`; None for a new folder.

    `files` are what the run will write there.
    """
    if not os.path.exists(path / SETTINGS):
        for name in files:
            if os.path.exists(path / name):
                raise SkipBoError(f"{path / name} would be overwritten; choose another folder")
        return None
    if not resume:
        raise SkipBoError(
            f"{path} already holds results; add --resume to go on, or choose another folder"
        )
    saved = read_json(path / SETTINGS)
    check_version("folder", saved, VERSION, SkipBoError)
    saved = saved if isinstance(saved, dict) else {}
    if "rules" in now:
        with suppress(SkipBoError):  # an option that came later is at its default
            saved["rules"] = Rules.from_dict(saved.get("rules", ())).to_dict()
    for difference in _differences(saved, now, [*_OPTIONAL, *now]):  # `precision` sets `games`
        raise cannot_resume(path, difference)
    return saved


def hides_seed(path: Path) -> bool:
    """Not in a folder from the first release: its agents must load as they did then."""
    saved = read_json(path / SETTINGS) if os.path.exists(path / SETTINGS) else None
    return not isinstance(saved, dict) or bool(saved.get("hides_seed"))


def _differences(saved: Settings, now: Settings, keys: Sequence[str]) -> Iterator[str]:
    for key in keys:
        old, new = saved.get(key), now.get(key)
        if isinstance(old, dict) and isinstance(new, dict):
            yield from _differences(old, new, [*new, *old])
        elif old != new:
            before, after = ("not set" if value is None else value for value in (old, new))
            yield f"{key} was {before}, and is now {after}"


def check_agents(path: Path, saved: Settings, agents: Sequence[KnownAgent]) -> list[KnownAgent]:
    """Refuse any that has changed. Return those of which only their games can tell."""
    before = saved.get("agents")
    if not isinstance(before, list) or len(before) != len(agents):
        raise cannot_resume(path, "it was played by other agents")
    unsure = []
    for old, agent in zip(before, agents, strict=True):
        if (same := agent.is_the_same(old)) is None:
            unsure.append(agent)
        elif not same:
            raise cannot_resume(path, agent.difference(old))
    return unsure


def write_settings(path: Path, settings: Settings) -> None:
    stamped = {"version": VERSION, "skipbo_version": version("skipbo"), **settings}
    write_atomic(path / SETTINGS, json_text(stamped))
