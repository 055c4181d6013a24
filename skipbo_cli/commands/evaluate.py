"""`skipbo eval`."""

from typing import TYPE_CHECKING, Annotated

import typer

from skipbo_cli import arena
from skipbo_cli.options import Json, Scheduler, Seed, Workers, whole_option, with_rules

if TYPE_CHECKING:
    from skipbo_env import Rules


@with_rules
def evaluate(
    agents: Annotated[list[str], typer.Argument(metavar="AGENT AGENT...", help=arena.AGENT_HELP)],
    games: Annotated[
        int | None,
        whole_option(
            "--games",
            help="Rounded up to whole rotations of the seats. 1,000 by default; with --sprt, "
            "at most 100,000.",
            low=1,
        ),
    ] = None,
    seed: Seed = None,
    match: arena.Matches = False,
    sprt: Annotated[
        tuple[float, float] | None,
        typer.Option(
            "--sprt",
            metavar="LOW HIGH",
            help="Stop when the evidence decides between two scores, such as 0.5 0.55.",
        ),
    ] = None,
    workers: Workers = None,
    scheduler: Scheduler = None,
    move_time: arena.MoveTime = None,
    debug: arena.Debug = False,
    out: arena.Out = None,
    resume: arena.Resume = False,
    records: arena.Records = False,
    as_json: Json = False,
    rules: "Rules | None" = None,
) -> None:
    """Compare agents, each deal played from every seat.

    Two agents at a larger table are one against a field of the other, or a team of each.
    """
    import skipbo_agents

    result = arena.play(
        skipbo_agents.evaluate,
        agents,
        games=games,
        seed=seed,
        rules=rules,
        match=match,
        sprt=sprt,
        workers=workers,
        scheduler=scheduler,
        move_time=move_time,
        debug=debug,
        out=out,
        resume=resume,
        records=records,
    )
    arena.report(result, [result], as_json, out)
