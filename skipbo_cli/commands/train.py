"""`skipbo train`."""

from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from skipbo_cli.options import Changes, Recipe, Scheduler, Seed
from skipbo_cli.output import command_line, fail, progress, say, stderr

if TYPE_CHECKING:
    from skipbo_env import Rules


def train(
    recipe: Recipe,
    out: Annotated[Path, typer.Option(metavar="DIR", help="The run's folder.")],
    seed: Seed = None,
    settings: Changes = None,
    resume: Annotated[
        bool, typer.Option("--resume", help="Go on from the folder's checkpoint, if it has one.")
    ] = False,
    device: Annotated[
        str | None, typer.Option(metavar="NAME", help="The torch device: cpu, cuda, mps or auto.")
    ] = None,
    scheduler: Scheduler = None,
) -> None:
    """Train an agent by a recipe. Ctrl-C saves the run, and --resume goes on with it."""
    import skipbo_train
    from skipbo_train.run.recipe import parse_settings, read_recipe

    overrides = parse_settings(settings or ())
    for key, value in (("seed", seed), ("device", device)):
        if value is not None:
            if key in overrides:
                fail(f"--{key} and --set both set {key}; keep one")
            overrides[key] = value
    try:
        with progress("Training") as update:
            run = skipbo_train.train(
                recipe,
                out,
                overrides,
                lambda now: update(now.steps, now.total),
                resume=resume,
                scheduler=scheduler,
            )
    except skipbo_train.Interrupted as stop:
        stderr.print(f"Saved at {stop.run.steps:,} steps. To go on, run:")
        stderr.print(command_line("train", recipe, "--out", out, "--resume"))
        raise typer.Exit(128 + stop.signal) from None
    say(f"Trained for {run.steps:,} steps into {out}. To score the agent, run:")
    trained = read_recipe(out)
    for rules in dict.fromkeys(trained.all_rules()):
        flags = ("--games", "2000", "--seed", "1", *_flags(rules, trained.plays_matches()))
        say(command_line("eval", out, "greedy", *flags))


def _flags(rules: "Rules", match: bool) -> Iterator[str]:
    """Those with which `skipbo eval` plays at this table."""
    from skipbo_env.rules import has_effect, is_usual

    yield from ["--match"] * match
    for name, value in rules.to_dict().items():
        if has_effect(rules, name, match) and not is_usual(rules, name):
            flag = name.replace("_", "-")
            if isinstance(value, bool):
                yield f"--{flag}"
            else:
                listed = value if isinstance(value, list | tuple) else [value]
                yield from (f"--{flag}", ",".join(map(str, listed)))
