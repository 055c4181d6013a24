"""A flag for each option of the rules."""

import functools
import inspect
import runpy
from collections.abc import Callable, Collection
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

if TYPE_CHECKING:
    from skipbo_env import Rules
    from skipbo_env.rules.options import Option

    GivenRules = Rules | None
else:
    GivenRules = object


# That file alone: importing its package would load Numba, which is too slow for help and for Tab.
_PACKAGE = Path(str(getattr(find_spec("skipbo_env"), "origin", ""))).parent
_described = runpy.run_path(str(_PACKAGE / "rules" / "options.py"))
_OPTIONS: "dict[str, Option]" = _described["OPTIONS"]


Command = Callable[..., None]


def spliced(
    command: Command, name: str, flags: Collection[inspect.Parameter], make: Callable[..., Any]
) -> Command:
    """The command with these flags in place of its parameter `name`, which gets what `make`
    returns for their values and the other arguments."""
    own = [one for one in inspect.signature(command).parameters.values() if one.name != name]
    parameters = [one.replace(kind=one.KEYWORD_ONLY) for one in (*own, *flags)]

    @functools.wraps(command)
    def run(**arguments: Any) -> None:
        made = make({flag.name: arguments.pop(flag.name) for flag in flags}, arguments)
        command(**arguments, **{name: made})

    run.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
    run.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
    return run


def with_rules(command: Command) -> Command:
    """`rules` gets the flags' Rules, or None. Those for matches need a parameter `match`."""
    flags = _flags(for_matches="match" in inspect.signature(command).parameters)
    return spliced(command, "rules", flags, _rules_from)


def _flags(for_matches: bool) -> list[inspect.Parameter]:
    presets = ", ".join(f"{name} ({one.words})" for name, one in _described["PRESETS"].items())
    options = {name: o for name, o in _OPTIONS.items() if for_matches or o.part != "match"}
    return [
        *(_option_flag(name, option) for name, option in options.items()),
        _parameter("preset", "--preset", str, "NAME", f"Rules to start from: {presets}."),
        _parameter("rules_file", "--rules", Path, "FILE", "A TOML file. Flags override it."),
    ]


def _option_flag(name: str, option: "Option") -> inspect.Parameter:
    flag, help = _flag_of(name), option.help
    if option.choices:
        help += ": " + ", ".join(f"{value} ({words})" for value, words in option.choices.items())
    elif option.bounds and option.bounds[1] < _described["MAX_COUNT"]:
        help += ": {} to {}".format(*option.bounds)
    if option.only or option.part == "match":
        help += f". Only {option.only.words if option.only else 'with --match'}"
    if option.by_seat:
        return _parameter(name, flag, str, "N,N", f"{help}, as in 10,0.")
    if option.kind == "flag":
        opposite = flag.replace("--no-", "--") if flag.startswith("--no-") else f"--no-{flag[2:]}"
        return _parameter(name, f"{flag}/{opposite}", bool, None, f"{help}.")
    help += f". Default: {option.usual.words if option.usual else option.default}."
    return _parameter(name, flag, str, "NAME" if option.choices else "N", help)


def _parameter(
    name: str, flag: str, kind: Any, metavar: str | None, help: str
) -> inspect.Parameter:
    option = typer.Option(flag, metavar=metavar, help=help, show_default=False)
    annotation = Annotated[kind | None, option]
    return inspect.Parameter(
        name, inspect.Parameter.KEYWORD_ONLY, default=None, annotation=annotation
    )


def _flag_of(name: str) -> str:
    return "--" + name.replace("_", "-")


def _rules_from(values: dict[str, Any], others: dict[str, Any]) -> GivenRules:
    from skipbo_env import RulesError
    from skipbo_env.files import read_rules
    from skipbo_env.rules import has_effect
    from skipbo_env.rules.lenient import tidy_rules

    if not (flags := {name: value for name, value in values.items() if value is not None}):
        return None
    file, match = flags.pop("rules_file", None), others.get("match", False)
    rules = tidy_rules(flags) if file is None else read_rules(file, **flags)
    for name, option in _OPTIONS.items():
        if flags.get(name) and not has_effect(rules, name, match):
            needs = option.only.words if option.only else "with --match"
            raise RulesError(
                f"{_flag_of(name)} has an effect only {needs}; change that, or leave it out"
            )
    return rules
