"""The flags that several commands share."""

import math
from typing import Annotated, Any

import typer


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
    from skipbo_env.rules.lenient import tidy_number

    return tidy_number(text)


Seed = Annotated[
    int | None,
    whole_option("--seed", help="The same seed gives the same result.", high=2**64 - 1),
]
GameNumber = Annotated[
    int | None,
    whole_option("--game", help="Which game: of a file from 1, or as a folder's games.csv has it."),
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
    ),
]
Recipe = Annotated[
    str,
    typer.Argument(
        metavar="RECIPE", help="A shipped recipe, such as value, quick or selfplay, or a TOML file."
    ),
]
Changes = Annotated[
    list[str] | None,
    typer.Option(
        "--set",
        metavar="KEY=VALUE",
        help="Change a key of the recipe, as in steps=1e6 or rules.players=3. May be repeated.",
    ),
]
Json = Annotated[bool, typer.Option("--json", help="Print only JSON.")]
