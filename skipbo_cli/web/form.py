"""The fields of the form for a new game. It offers only the choices that the table can have."""

from collections.abc import Mapping
from typing import Any

from skipbo_env import Rules, RulesError
from skipbo_env.rules import has_effect, is_usual
from skipbo_env.rules.options import OPTIONS, PRESETS


def chosen_options(rules: Rules) -> dict[str, Any]:
    """Leave out the defaults that depend on the table, so that they follow a change in the form."""
    return {
        name: value
        for name, value in rules.to_dict().items()
        if not (OPTIONS[name].usual and is_usual(rules, name))
    }


def describe_form(wanted: Mapping[str, Any], match: bool) -> dict[str, Any]:
    """A wanted choice that can't be played gives way to the usual one.

    Typed numbers limit each other, so they are left for `Rules` to check at the deal.
    """
    chosen: dict[str, Any] = {}
    fields = []
    for name, option in OPTIONS.items():
        rules = Rules(**chosen)
        shown, is_typed = has_effect(rules, name, match), bool(option.bounds) and name != "players"
        choices = [
            {"value": value, "words": words[0].upper() + words[1:]}
            for value, words in option.choices.items()
            if _can_play(chosen, name, value)
        ]
        if shown and name in wanted and not is_typed and _can_play(chosen, name, wanted[name]):
            chosen[name] = wanted[name]
        about = {key: getattr(option, key) for key in ("kind", "label", "help", "bounds")}
        usual = getattr(rules, name)
        value = wanted.get(name, usual) if shown and is_typed else chosen.get(name, usual)
        offer = {"shown": shown, "choices": choices, "usual": usual, "value": value}
        fields.append({"name": name, **about, **offer})
    presets = {name: preset.options(rules.players) for name, preset in PRESETS.items()}
    return {"fields": fields, "presets": presets}


def _can_play(chosen: Mapping[str, Any], name: str, value: Any) -> bool:
    try:
        Rules(**chosen, **{name: value})
    except RulesError:
        return False
    return True
