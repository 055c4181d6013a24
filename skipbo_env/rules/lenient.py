"""Names and numbers as people type them, made into what the code expects."""

import re
from collections.abc import Iterable, Mapping
from decimal import Decimal
from typing import Any

from skipbo_env.base.checks import whole_number
from skipbo_env.base.errors import RulesError, SkipBoError, shorten, unknown
from skipbo_env.rules.options import MAX_COUNT, OPTIONS
from skipbo_env.rules.rule_set import Rules

RULE_KEYS = (*OPTIONS, "preset")
AMBIGUOUS_NUMBER = re.compile(r"[+-]?[1-9]\d{0,2}\.000")  # 2.000 is two thousand in much of Europe
_NUMBER = re.compile(r"[+-]?(\d+(_\d+)*(\.\d*)?|\.\d+)(e[+-]?\d{1,3})?", re.ASCII | re.IGNORECASE)
_LONGEST_NUMBER = 100
_EXACT_FLOATS = 2**53
_FLAGS = {"true": True, "yes": True, "on": True, "false": False, "no": False, "off": False}


def tidy_name(text: str) -> str:
    """`" Two-Decks "` becomes `"two_decks"`."""
    return "_".join(text.replace("-", " ").replace("_", " ").lower().split())


def tidy_number(value: Any) -> Any:
    """`"30"`, `"1_000"`, `"1e6"` and `1e6` become ints, and `"3e-3"` a float.

    Anything else comes back as it is, for the caller's own check to name.
    """
    if isinstance(value, str):
        text = value.strip()
        if len(text) > _LONGEST_NUMBER or not _NUMBER.fullmatch(text):
            return value
        if AMBIGUOUS_NUMBER.fullmatch(text):
            return value
        exact = Decimal(text)
        return int(exact) if exact == int(exact) else float(exact)
    # A larger float has lost its last digits, and would be a wrong seed.
    if isinstance(value, float) and value.is_integer() and abs(value) < _EXACT_FLOATS:
        return int(value)
    return value


def _tidy_numbers(value: Any) -> Any:
    """`"10,0"` and `[10, "0"]` become lists of ints."""
    if isinstance(value, str):
        value = re.split(r" *, *| +", value.strip("[( )]"))
    return [*map(tidy_number, value)] if isinstance(value, list | tuple) else value


def tidy_flag(value: Any) -> Any:
    """`"Yes"` or `"false"` becomes a bool. Anything else comes back as it is."""
    return _FLAGS.get(tidy_name(value), value) if isinstance(value, str) else value


def tidy_keys(
    mapping: Any, known: Iterable[str], where: str, error: type[SkipBoError] = SkipBoError
) -> dict[str, Any]:
    """The mapping with its keys spelled as in `known`. An unknown or repeated key is refused."""
    names = list(known)
    if not isinstance(mapping, Mapping):
        raise error(
            f"{where} must be a table with keys such as {', '.join(names[:6])}, "
            f"not {shorten(mapping)}"
        )
    as_typed: dict[str, Any] = {}
    for key in mapping:
        name = _closest(key, names)
        if name not in names:
            raise error(f"{where}: {unknown('key', key, names)}")
        if name in as_typed:
            raise error(
                f"{where}: {shorten(as_typed[name])} and {shorten(key)} both set {name}; keep one"
            )
        as_typed[name] = key
    return {name: mapping[key] for name, key in as_typed.items()}


def tidy_rules(mapping: Any, /, **overrides: Any) -> Rules:
    """Rules from their options as typed. The key `preset` names a preset to start from."""
    options = tidy_options(mapping) | tidy_options(overrides)
    if "preset" in options:
        return Rules.preset(options.pop("preset"), **options)
    return Rules(**options)


def tidy_options(
    mapping: Any, where: str = "rules", error: type[SkipBoError] = RulesError
) -> dict[str, Any]:
    """Options of the rules as typed, spelled as `Rules` takes them. Only keys are checked."""
    options = tidy_keys(mapping, RULE_KEYS, where, error)
    for name, value in options.items():
        option = OPTIONS.get(name)
        if option and option.by_seat:
            value = _tidy_numbers(value)
        value = tidy_flag(value) if option and option.kind == "flag" else tidy_number(value)
        if isinstance(value, str) and tidy_name(value).replace("_", "").isalpha():
            value = _closest(tidy_name(value), list(option.choices if option else ()))
        options[name] = value
    return options


def check_version(kind: str, table: Any, newest: int, error: type[SkipBoError]) -> None:
    """Refuse a later release's file. Call it first, or new keys would hide the real cause."""
    for key in table if isinstance(table, Mapping) else ():
        if _closest(key, ["version"]) == "version":
            version = whole_number("version", tidy_number(table[key]), 1, MAX_COUNT, error)
            if version > newest:
                raise error(
                    f"this {kind} has version {version}, and this release reads up to {newest}; "
                    "upgrade skipbo"
                )


def _closest(given: Any, names: list[str]) -> Any:
    """The name that differs only in case and spacing, as `stockSize` and `Skip-Bo` do."""
    if not isinstance(given, str) or given in names:
        return given
    letters = tidy_name(given).replace("_", "")
    return next((name for name in names if name.lower().replace("_", "") == letters), given)
