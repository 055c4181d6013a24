"""What an agent's recipe says of its training: against whom, and under which rules."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple
from weakref import WeakKeyDictionary

from skipbo_agents.arena.play.entry import Entry
from skipbo_agents.loading.spec import GivenName, Spec, agent_key, parse
from skipbo_agents.shipped import SHIPPED, names
from skipbo_agents.weights import read_weights
from skipbo_env import Rules, SkipBoError
from skipbo_env.rules.lenient import tidy_rules
from skipbo_env.rules.words import rules_in_words

_ITSELF = ("current", "past")
_read: WeakKeyDictionary[Entry, tuple[set[str], list[Rules]]] = WeakKeyDictionary()


class Training(NamedTuple):
    opponents: tuple[str, ...]  # those of the other entries that it met there
    tables: list[Rules]

    def rules_other_than(self, rules: Rules) -> str | None:
        own = dict.fromkeys(rules_in_words(table, False) for table in self.tables)
        return None if rules_in_words(rules, False) in own else "; ".join(own) or None


def training_of(entries: Sequence[Entry]) -> list[Training]:
    def training(entry: Entry) -> Training:
        if entry not in _read:
            recipe, spec = _recipe(entry), _spec(entry)
            shipped = (
                spec.kind == "shipped"
                if isinstance(spec, Spec)
                else spec.partition("(")[0] in names()
            )
            _read[entry] = (
                set(map(agent_key, _opponents(recipe))),
                [] if shipped else _tables(recipe),
            )
        met, tables = _read[entry]
        others = (one for one in entries if met and one is not entry)
        found = (one.name for one in others if agent_key(_spec(one)) in met)
        return Training(tuple(dict.fromkeys(found)), tables)

    return list(map(training, entries))


def _tables(recipe: Any) -> list[Rules]:
    """Those at which its training ended."""
    with suppress(AttributeError, TypeError, SkipBoError):  # no recipe, or another's
        rules = recipe.get("rules", {})
        return [tidy_rules(rules | changes) for changes in recipe.get("tables", [{}])]
    return []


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
    listed = [name for name in given if given[name]] if isinstance(given, Mapping) else given
    for name in listed if isinstance(listed, list) else [listed]:
        if isinstance(name, str) and name and name not in _ITSELF:
            yield name
    for stage in stages if isinstance(stages := recipe.get("stages"), list) else ():
        yield from _opponents(stage)
