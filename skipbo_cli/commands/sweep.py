"""`skipbo sweep`."""

from pathlib import Path
from typing import Annotated

import typer

from skipbo_cli.options import Changes, Recipe, Scheduler, Workers, whole_option
from skipbo_cli.output import RESUME, fail, progress, stderr, stdout


def sweep(
    recipe: Recipe,
    out: Annotated[Path, typer.Option(metavar="DIR", help="The folder for all the runs.")],
    seeds: Annotated[str, typer.Option(metavar="LIST", help="As in 1-5 or 1,2,7.")] = "1-3",
    grid: Annotated[
        list[str] | None,
        typer.Option(
            metavar="KEY=A,B", help="Values to try for a key. Repeat it for all combinations."
        ),
    ] = None,
    settings: Changes = None,
    workers: Workers = None,
    scheduler: Scheduler = None,
    resume: Annotated[
        bool, typer.Option("--resume", help="Skip the finished runs, and go on with the others.")
    ] = False,
    games: Annotated[
        int | None, whole_option("--games", help="At most this many in a benchmark row.", low=1)
    ] = None,
) -> None:
    """Train a recipe over several seeds and a grid of settings, and compare the results."""
    import skipbo_train
    from skipbo_env.files import printable
    from skipbo_train.run.recipe import parse_settings
    from skipbo_train.sweeps.plan import parse_grid, parse_seeds
    from skipbo_train.sweeps.process import OUTPUT
    from skipbo_train.sweeps.sweep import CURVES

    with progress("Sweep", go_on=RESUME) as update:
        result = skipbo_train.sweep(
            recipe,
            out,
            parse_seeds(seeds),
            parse_grid(grid or ()),
            parse_settings(settings or ()),
            workers=workers or 1,
            scheduler=scheduler,
            resume=resume,
            games=games,
            progress=update,
        )
    stderr.print(printable(f"The learning curves are in {result.folder / CURVES}"))
    stdout.print(str(result))
    if result.failures:
        runs = "".join(f"\n  {folder / OUTPUT}" for folder in result.failures)
        fail(f"the table leaves out the runs that failed; --resume tries them again. See{runs}")
