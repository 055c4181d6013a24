"""The flags that several commands share."""

import functools
import inspect
import math
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, get_type_hints

import typer

if TYPE_CHECKING:
    from skipbo_env import Rules


def whole_option(*names: str, help: str, low: int = 0, high: int | None = None, **more: Any) -> Any:
    """An option for a whole number, also written as `1e6` or `1_000_000`."""

    def parse(text: object) -> int:
        number = _number(text)
        if not isinstance(number, int) or number < low or (high is not None and number > high):
            bounds = f"of at least {low}" if high is None else f"from {low} to {high}"
            raise typer.BadParameter(f"give a whole number {bounds}, not {text!r:.60}")
        return number

    return typer.Option(*names, parser=parse, metavar="N", help=help, **more)


def positive_option(*names: str, help: str, metavar: str = "X", **more: Any) -> Any:
    """An option for a number above zero, such as a time in seconds."""

    def parse(text: object) -> float:
        number = _number(text)
        if not isinstance(number, int | float) or not 0 < number < math.inf:
            raise typer.BadParameter(f"give a number above 0, not {text!r:.60}")
        return number

    return typer.Option(*names, parser=parse, metavar=metavar, help=help, **more)


def _number(text: object) -> object:
    from skipbo_env.lenient import tidy_number

    return tidy_number(text)


Seed = Annotated[
    int | None,
    whole_option("--seed", help="The same seed gives the same result.", high=2**64 - 1),
]
Workers = Annotated[
    int | None, whole_option("--workers", help="Processes to use here.", low=1, high=1024)
]
Scheduler = Annotated[
    str | None,
    typer.Option(
        "--scheduler",
        metavar="ADDRESS",
        help="Run on this Dask cluster, such as tcp://127.0.0.1:8786.",
        show_default=False,
    ),
]
Json = Annotated[bool, typer.Option("--json", help="Print only JSON.")]


def _rules_flag(name: str, metavar: str, help: str, kind: Any = str | None) -> inspect.Parameter:
    flag = "--rules" if name == "rules_file" else "--" + name.replace("_", "-")
    option = typer.Option(
        flag, metavar=metavar or None, help=help, show_default=False, rich_help_panel="Rules"
    )
    return inspect.Parameter(
        name, inspect.Parameter.KEYWORD_ONLY, default=None, annotation=Annotated[kind, option]
    )


_RULES_FLAGS = (
    _rules_flag("players", "N", "Players at the table, 2 (the default) to 6."),
    _rules_flag("deck", "NAME", "skipbo (the default), two_decks or three_decks."),
    _rules_flag("stock_size", "N", "Cards in each stock. The default suits the deck and table."),
    _rules_flag("partners", "", "Seats opposite each other form a team.", bool | None),
    _rules_flag("visible_discards", "NAME", "all (the default), or only the top card of a pile."),
    _rules_flag("scoring", "NAME", "For matches: winner_points, penalty_points or mattel."),
    _rules_flag("target", "N", "The total that ends a match."),
    _rules_flag("preset", "NAME", "mattel, or short for stocks of ten."),
    _rules_flag("rules_file", "FILE", "A TOML file of rules. Flags override it.", Path | None),
)


def with_rules(command: Callable[..., None]) -> Callable[..., None]:
    """Give a command the rules flags in place of its parameter `rules`, which gets their Rules.

    If that parameter's default is None, it stays None when no flag is given.
    """
    hints = get_type_hints(command, localns={"Rules": object}, include_extras=True)
    own = inspect.signature(command).parameters
    parameters = [
        parameter.replace(kind=parameter.KEYWORD_ONLY, annotation=hints[name])
        for name, parameter in own.items()
        if name != "rules"
    ] + list(_RULES_FLAGS)

    @functools.wraps(command)
    def run(**arguments: Any) -> None:
        flags = {flag.name: arguments.pop(flag.name) for flag in _RULES_FLAGS}
        given = {name: value for name, value in flags.items() if value is not None}
        unset = not given and own["rules"].default is None
        command(rules=None if unset else _rules_from(**given), **arguments)

    run.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
    run.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
    return run


def _rules_from(rules_file: Path | None = None, **flags: Any) -> "Rules":
    from skipbo_env.files import read_rules
    from skipbo_env.lenient import tidy_rules

    return tidy_rules(flags) if rules_file is None else read_rules(rules_file, **flags)
