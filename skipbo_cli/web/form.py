"""The fields of the form for a new game. It offers only what the chosen table can have."""

from bisect import bisect
from collections.abc import Mapping
from typing import Any

from skipbo_env import Rules, RulesError
from skipbo_env.rules import has_effect, is_usual
from skipbo_env.rules.options import OPTIONS


def chosen_options(rules: Rules) -> dict[str, Any]:
    """Leave out the defaults that depend on the table, so that they follow a change in the form."""
    return {
        name: value
        for name, value in rules.to_dict().items()
        if not (OPTIONS[name].usual and is_usual(rules, name))
    }


def form_fields(wanted: Mapping[str, Any], match: bool) -> list[dict[str, Any]]:
    """A field for each option. A wanted value that can't be played gives way to the usual one."""
    chosen: dict[str, Any] = {}
    fields = {}
    # Those whose default depends on the table come last, since their limits do too.
    for name in sorted(OPTIONS, key=lambda name: OPTIONS[name].usual is not None):
        fields[name] = field = _field(name, chosen, match)
        if field["shown"] and name in wanted and _can_play(chosen, name, wanted[name]):
            chosen[name] = wanted[name]
        field["value"] = getattr(Rules(**chosen), name)
    return [fields[name] for name in OPTIONS]


def _field(name: str, chosen: Mapping[str, Any], match: bool) -> dict[str, Any]:
    option, rules = OPTIONS[name], Rules(**chosen)
    field = {
        "name": name,
        "kind": option.kind,
        "label": option.label,
        "help": option.help,
        "shown": has_effect(rules, name, match) and not option.by_seat,
        "usual": getattr(rules, name),
        "choices": [
            {"value": value, "words": words[0].upper() + words[1:]}
            for value, words in option.choices.items()
            if _can_play(chosen, name, value)
        ],
    }
    if option.bounds:
        numbers = range(option.bounds[0], option.bounds[1] + 1)
        playable = bisect(numbers, False, key=lambda number: not _can_play(chosen, name, number))
        field |= {"low": numbers[0], "high": numbers[playable - 1]}
    return field


def _can_play(chosen: Mapping[str, Any], name: str, value: Any) -> bool:
    try:
        Rules(**chosen, **{name: value})
    except RulesError:
        return False
    return True
