"""A folder's `settings.json`, and whether a run may go on from what the folder holds."""

import os
from collections.abc import Iterator, Sequence
from contextlib import suppress
from importlib.metadata import version
from pathlib import Path
from typing import Any

from skipbo_agents.arena.storage.formats import json_text
from skipbo_env import Rules, SkipBoError
from skipbo_env.files import read_json, write_atomic
from skipbo_env.rules.lenient import check_version

VERSION = 1
SETTINGS = "settings.json"
_OPTIONAL = ("paired", "luck", "precision")  # written only when they are used

Settings = dict[str, Any]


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
    saved = saved_settings(path)
    check_version("folder", saved, VERSION, SkipBoError)
    if "rules" in now:
        with suppress(SkipBoError):  # an option that came later is at its default
            saved["rules"] = Rules.from_dict(saved.get("rules", ())).to_dict()
    for difference in _differences(saved, now, [*_OPTIONAL, *now]):  # `precision` sets `games`
        raise cannot_resume(path, difference)
    return saved


def saved_settings(path: Path) -> Settings:
    """Those of a folder, or none."""
    saved = read_json(path / SETTINGS) if os.path.exists(path / SETTINGS) else None
    return saved if isinstance(saved, dict) else {}


def _differences(saved: Settings, now: Settings, keys: Sequence[str]) -> Iterator[str]:
    for key in keys:
        old, new = saved.get(key), now.get(key)
        if isinstance(old, dict) and isinstance(new, dict):
            yield from _differences(old, new, [*new, *old])
        elif old != new:
            before, after = ("not set" if value is None else value for value in (old, new))
            yield f"{key} was {before}, and is now {after}"


def write_settings(path: Path, settings: Settings) -> None:
    stamped = {"version": VERSION, "skipbo_version": version("skipbo"), **settings}
    write_atomic(path / SETTINGS, json_text(stamped))
