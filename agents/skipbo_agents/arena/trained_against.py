"""What an agent's recipe says of its training: against whom, and under which rules."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from skipbo_agents.arena.play.entry import Entry
from skipbo_agents.loading.spec import GivenName, Spec, agent_key, parse
from skipbo_agents.protocols import name_of
from skipbo_agents.shipped import SHIPPED
from skipbo_agents.weights import read_weights
from skipbo_env import Rules, SkipBoError
from skipbo_env.rules.lenient import tidy_rules
from skipbo_env.rules.words import rules_in_words

_ITSELF = ("current", "past")


class Training:
    def __init__(self, entry: Entry) -> None:
        spec = entry.spec or _spec_of(entry.live)
        recipe = _recipe(entry.live, spec)
        self._name, self._key = entry.name, spec and agent_key(spec)
        self._met = set(map(agent_key, _opponents(recipe)))
        self._tables = [] if spec and spec.kind == "shipped" else _tables(recipe)

    def met_among(self, entrants: Sequence["Training"]) -> tuple[str, ...]:
        """The names of those others that were its opponents."""
        met = (one._name for one in entrants if one is not self and one._key in self._met)
        return tuple(dict.fromkeys(met))

    def rules_other_than(self, rules: Rules) -> str | None:
        own = dict.fromkeys(rules_in_words(table, False) for table in self._tables)
        return None if rules_in_words(rules, False) in own else "; ".join(own) or None


def _tables(recipe: Any) -> list[Rules]:
    """Those at which its training ended."""
    with suppress(AttributeError, TypeError, SkipBoError):  # no recipe, or another's
        rules = recipe.get("rules", {})
        return [tidy_rules(rules | changes) for changes in recipe.get("tables", [{}])]
    return []


def _spec_of(live: object) -> Spec | None:
    """An agent that `load` made, and a shipped bot, are named as they can be loaded."""
    name = name_of(live)
    with suppress(SkipBoError):
        if isinstance(name, GivenName) or type(live).__module__.startswith("skipbo_agents."):
            return parse(name)
    return None


def _recipe(live: object, spec: Spec | None) -> Any:
    if isinstance(metadata := getattr(live, "metadata", None), Mapping):
        return metadata.get("recipe")
    with suppress(SkipBoError):
        if spec is not None and spec.kind in ("shipped", "weights"):
            file = SHIPPED[spec.source].made_from if spec.kind == "shipped" else Path(spec.source)
            return read_weights(file)[1].get("recipe") if isinstance(file, Path) else None
    return None


def _opponents(recipe: Any) -> Iterator[str]:
    """Those of the recipe and of each of its stages. A weight of 0 is never drawn."""
    if not isinstance(recipe, Mapping):
        return
    given = recipe.get("opponents")
    listed = [name for name in given if given[name]] if isinstance(given, Mapping) else given
    for name in listed if isinstance(listed, list) else [listed]:
        if isinstance(name, str) and name and name not in _ITSELF:
            yield name
    for stage in stages if isinstance(stages := recipe.get("stages"), list) else ():
        yield from _opponents(stage)
