"""What a folder remembers of an agent, so that `--resume` knows whether its files have changed."""

import hashlib
import os
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import replace
from pathlib import Path, PurePosixPath
from typing import Any

from skipbo_agents.arena.play.entry import Entry
from skipbo_agents.arena.storage.settings import Settings
from skipbo_agents.arena.trained_against import Training
from skipbo_agents.loading.sources import digest, digests, home
from skipbo_agents.shipped import names, versioned_name
from skipbo_env import SkipBoError

# A model is the same after its server has moved, or has been given more time.
_CONNECTION = ("base_url", "timeout", "max_retries", "key_variable")


class KnownAgent:
    """A shipped agent is known by its name. Any other by its files, wherever they are.

    A live one has neither, and only its games can tell.
    """

    def __init__(self, entry: Entry) -> None:
        self.entry, self.name, spec = entry, entry.name, entry.spec
        self.is_shipped = spec is not None and spec.kind == "shipped" and not spec.args
        self.training = Training(entry)
        self.hash: str | None = None
        self.loaded: set[str] = set()  # the files beside it that it has read
        self._digests: dict[str, str | None] = {}
        if spec is not None and self.is_shipped:
            usual = replace(spec, name=versioned_name(spec.source), kwargs=dict(spec.options))
            self.hash = usual.full_name
        elif spec is not None:
            words = [spec.source] * (spec.kind != "command") + [spec.attribute, *spec.args]
            for key, value in spec.options:
                words += [key, value] * (spec.kind != "llm" or key not in _CONNECTION)
            facts = [entry.digests.get(w, w) if isinstance(w, str) else w for w in words]
            self.hash = "sha256:" + hashlib.sha256(ascii(facts).encode()).hexdigest()
            with suppress(SkipBoError):  # a command doesn't tell what it loads, but its script may
                self.note_files(digests(spec) if spec.kind == "command" else ())

    def note_files(self, files: Iterable[str]) -> None:
        """A program names them, so they are checked."""
        if self.entry.spec is not None:
            named = {Path(word).absolute() for word in self.entry.digests}
            self.loaded |= {name for name in files if self._file(name) not in {None, *named}}

    def _file(self, name: str) -> Path | None:
        place, spec = PurePosixPath(name), self.entry.spec
        if spec is None or place.is_absolute() or ".." in place.parts:
            return None
        return next((f for f in (home(spec) / name, Path.cwd() / name) if os.path.isfile(f)), None)

    def _digest(self, name: str) -> str | None:
        if name not in self._digests:
            self._digests[name] = digest(file) if (file := self._file(name)) else None
        return self._digests[name]

    def to_dict(self, before: Settings | None = None) -> Settings:
        """`before` is what the folder has kept of it so far."""
        loaded = {name: self._digest(name) for name in sorted(self.loaded)}
        named = list(self.entry.digests.values())
        kept = (before or {}).get("loaded", {})
        return {"name": self.name, "hash": self.hash, "named": named, "loaded": loaded | kept}

    def is_the_same(self, saved: Settings) -> bool | None:
        """By its own file and arguments. None if only playing the saved games again can tell."""
        old = saved.get("hash")
        both_shipped = self.is_shipped and str(old).partition("(")[0] in names()
        # Without "named", the hash was made in a way that we no longer have.
        return (
            old == self.hash if both_shipped or (old and self.hash and "named" in saved) else None
        )

    def difference(self, saved: Settings) -> str | None:
        """What has changed, as far as files can tell."""
        changed = [
            name for name, old in saved.get("loaded", {}).items() if self._digest(name) != old
        ]
        if self.is_the_same(saved) is False:
            if saved.get("name") != self.name:
                return f"{self.name} did not have that place among its agents"
            before: Any = saved.get("named", ())
            changed = [word for word, now in self.entry.digests.items() if now not in before]
        elif not changed:
            return None
        files = f" ({', '.join(changed)})" if changed else ""
        return f"the agent {self.name} has changed{files} since its games were played"
