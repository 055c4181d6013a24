"""Which of an agent's opponents its recipe had it train against."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any
from weakref import WeakKeyDictionary

from skipbo_agents.arena.play.entry import Entry
from skipbo_agents.loading.spec import GivenName, Spec, agent_key, parse
from skipbo_agents.shipped import SHIPPED
from skipbo_agents.weights import read_weights
from skipbo_env import SkipBoError

_ITSELF = ("current", "past")
_read: WeakKeyDictionary[Entry, set[str]] = WeakKeyDictionary()


def trained_against(entries: Sequence[Entry]) -> list[tuple[str, ...]]:
    """For each entry, the names of those others that it met in training."""
    for entry in entries:
        if entry not in _read:
            _read[entry] = {agent_key(name) for name in _opponents(_recipe(entry))}
    return [
        tuple(
            dict.fromkeys(
                other.name
                for other in entries
                if other is not entry and _read[entry] and agent_key(_spec(other)) in _read[entry]
            )
        )
        for entry in entries
    ]


def _spec(entry: Entry) -> Spec | str:
    """A live agent that `load` made, and a shipped bot, are named as they can be loaded."""
    name = getattr(entry.live, "name", "")
    ours = isinstance(name, GivenName) or type(entry.live).__module__.startswith("skipbo_agents.")
    return entry.spec or (name if ours and isinstance(name, str) else "")


def _recipe(entry: Entry) -> Any:
    if isinstance(metadata := getattr(entry.live, "metadata", None), Mapping):
        return metadata.get("recipe")
    with suppress(SkipBoError):
        spec = parse(given) if isinstance(given := _spec(entry), str) else given
        file = SHIPPED[spec.source].made_from if spec.kind == "shipped" else Path(spec.source)
        if spec.kind in ("shipped", "weights") and isinstance(file, Path):
            return read_weights(file)[1].get("recipe")
    return None


def _opponents(recipe: Any) -> Iterator[str]:
    """Those of the recipe and of each of its stages. A weight of 0 is never drawn."""
    if not isinstance(recipe, Mapping):
        return
    given = recipe.get("opponents")
    names = [name for name in given if given[name]] if isinstance(given, Mapping) else given
    for name in names if isinstance(names, list) else [names]:
        if isinstance(name, str) and name and name not in _ITSELF:
            yield name
    for stage in stages if isinstance(stages := recipe.get("stages"), list) else ():
        yield from _opponents(stage)
