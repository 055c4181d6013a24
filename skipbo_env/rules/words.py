"""A set of rules in one line. An option that is not named here is mentioned when it is set."""

from skipbo_env.rules.options import OPTIONS
from skipbo_env.rules.rule_set import Rules, has_effect, is_usual


def describe_rules(rules: Rules, match: bool) -> str:
    """For players: `A match to 100, 2 players, stocks of 30, only top discards show`."""
    parts = [
        f"A match {_words(rules, 'target')}" if match else "One round",
        _table(rules),
        _words(rules, "stock_size"),
    ]
    others = _set_options(rules, match, told=("stock_size", "target"))
    return ", ".join([*parts, *(_words(rules, name) for name in others)])


def rules_in_words(rules: Rules, match: bool) -> str:
    """For reports, by the options' own names: `2 players, skipbo deck, stock 30, blocked=draw`."""
    parts = [_table(rules), f"{rules.deck} deck", f"stock {rules.stock_size}"]
    others = _set_options(rules, match, told=("deck", "stock_size", "scoring", "target"))
    parts += [f"{name}={_as_typed(rules, name)}" for name in others]
    return ", ".join([*parts, f"{rules.scoring} to {rules.target}"] if match else parts)


def _table(rules: Rules) -> str:
    return _words(rules, "players") + (f" {_words(rules, 'partners')}" if rules.partners else "")


def _words(rules: Rules, name: str) -> str:
    option, value = OPTIONS[name], getattr(rules, name)
    return option.words.format(option.choices.get(value, _as_typed(rules, name)))


def _as_typed(rules: Rules, name: str) -> str:
    value = getattr(rules, name)
    return ",".join(map(str, value)) if OPTIONS[name].by_seat else str(value)


def _set_options(rules: Rules, match: bool, told: tuple[str, ...]) -> list[str]:
    names = [name for name in OPTIONS if name not in ("players", "partners", *told)]
    return [name for name in names if has_effect(rules, name, match) and not is_usual(rules, name)]
