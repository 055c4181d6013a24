"""A recipe's own observation, reward or policy: the code that a run trained with, and no other."""

import inspect
import os
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from skipbo_agents.loading import AgentError, code
from skipbo_agents.loading.sources import digests, home
from skipbo_agents.loading.spec import Spec, parse
from skipbo_env import SkipBoError
from skipbo_env.base.errors import shorten
from skipbo_env.files import naming, write_atomic
from skipbo_train.run.settings import each_text

KEYS = ("observation", "reward", "policy")
COPY = "trained_with"  # in a run's folder

_found: dict[str, Any] = {}  # by name and digests, so that an edit can't reach a run under way


@dataclass(frozen=True)
class OwnCode:
    digests: Mapping[str, Mapping[str, str]]
    """By key and file. An older run has none."""
    folder: Path | None = None
    """The run's, once it has one."""

    @classmethod
    def of(cls, recipe: object) -> "OwnCode":
        """As it is now."""
        return cls({key: _digests(spec) for key, spec in _specs(recipe)})

    def checked(self, key: str, spec: Spec) -> Spec:
        then, now = self.digests.get(key, {}), _digests(spec)
        for file in (file for file in then if now.get(file) != then[file]):
            copy = f" from {self.folder / COPY}" if self.folder and file.endswith(".py") else ""
            raise SkipBoError(
                f"{file} has changed since that run trained with it as its {key}; "
                f"put it back{copy}, or train in another folder"
            )
        return spec

    def check_all(self, recipe: object) -> None:
        for key, spec in _specs(recipe):
            self.checked(key, spec)

    def find(self, key: str, name: str) -> Any:
        """From where the run found it, or where it has moved to, or else from the run's copy."""
        mark = repr((name, self.digests.get(key)))
        if mark not in _found or not self.digests.get(key):
            with naming(key):
                _found[mark] = self._load(key, name)
        return _found[mark]

    def _load(self, key: str, name: str) -> Any:
        if self.folder and ".py:" in name:
            for place in (name, *_new_places(name, self.folder)):
                with suppress(SkipBoError):  # also if an edited module hides the copy's own
                    return code.find(self.checked(key, _parse(place)))
        return code.find(self.checked(key, _parse(name)))


def keep_copy(recipe: object, folder: Path) -> None:
    for _, spec in _specs(recipe):
        for file in digests(spec):
            write_atomic(folder / COPY / file, (home(spec) / file).read_bytes())


def moved(value: Any, folder: Path) -> Any:
    """What a run has stored, with each `file.py:name` where it is since the project was moved."""

    def found(text: str) -> str:
        if ".py:" in text:
            try:
                parse(text)
            except AgentError:
                return next(_new_places(text, folder), text)
        return text

    return each_text(value, found)


def _new_places(name: str, folder: Path) -> Iterator[str]:
    """Files above the run's folder whose paths end as this one's, the longest match first."""
    file, _, attribute = name.partition(".py:")
    parts, folder = f"{file}.py".replace("\\", "/").split("/")[1:], folder.absolute()
    ends = [Path(*parts[first:]) for first in range(len(parts))]
    places = [above / end for end in ends for above in folder.parents]
    # The copy is also one folder above a kept agent.
    places += [run / COPY / end for end in ends[-1:] for run in (folder, folder.parent)]
    return (f"{place}:{attribute}" for place in places if os.path.isfile(place))


def _specs(recipe: object) -> Iterator[tuple[str, Spec]]:
    for key in KEYS:
        if ":" in (name := getattr(recipe, key, "")):
            with naming(key):
                spec = _parse(name)
            yield key, spec


def _parse(name: str) -> Spec:
    spec = parse(name)
    if spec.kind not in ("file", "module") or spec.args or spec.kwargs:
        raise SkipBoError(f"write file.py:name or module:name, not {shorten(name)}")
    return spec


def _digests(spec: Spec) -> dict[str, str]:
    if spec.source != "__main__":
        return digests(spec)
    # The rest of the script that trains may change, as when it asks for more steps.
    found = code.find(spec)
    with suppress(OSError, TypeError):  # it was typed at a prompt
        return {spec.attribute: inspect.getsource(getattr(found, "function", found))}
    return {}
