"""`skipbo bench`."""

import json
from typing import Annotated

import typer

from skipbo_cli.options import Json, positive_option
from skipbo_cli.output import progress

ROW_HELP = (
    "All rows by default, or some of: aec, gymnasium, batch, cards, moves, threads, copy, sample, "
    "step, turns, features, dataset, memory, startup, compile, arena, arena_memory, planner, "
    "champion, training, training_planes."
)


def bench(
    rows: Annotated[list[str] | None, typer.Argument(metavar="[ROW]...", help=ROW_HELP)] = None,
    seconds: Annotated[
        float, positive_option("--seconds", help="The least time to spend on a timed row.")
    ] = 3,
    as_json: Json = False,
) -> None:
    """Measure speed and memory on this machine, in about five minutes. Keep it idle meanwhile."""
    from skipbo_cli.speed.report import write_report
    from skipbo_cli.speed.rows import ROWS, machine, measure
    from skipbo_env.base.checks import one_of
    from skipbo_env.rules.lenient import tidy_name

    typed = [tidy_name(name) for given in rows or ROWS for name in given.split(",") if name]
    names = list(dict.fromkeys(one_of("row", name, ROWS) for name in typed))
    measured = []
    with progress("Measuring", len(names)) as update:
        for done, name in enumerate(names):
            update(done, note=name)
            measured.append(measure(name, seconds))
    if as_json:
        print(json.dumps({"version": 1, "machine": machine(), "rows": measured}, indent=2))
    else:
        print(write_report(machine(), measured))
