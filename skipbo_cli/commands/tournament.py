"""`skipbo tournament`."""

from typing import TYPE_CHECKING, Annotated

import typer

from skipbo_cli import arena
from skipbo_cli.options import Json, Scheduler, Seed, Workers, whole_option, with_rules
from skipbo_cli.output import stderr

if TYPE_CHECKING:
    from skipbo_env import Rules


@with_rules
def tournament(
    agents: Annotated[list[str], typer.Argument(metavar="AGENT...", help=arena.AGENT_HELP)],
    rules: "Rules",
    games: Annotated[int, whole_option("--games", help="For each pairing.", low=1)] = 1000,
    seed: Seed = None,
    gauntlet: Annotated[
        bool, typer.Option("--gauntlet", help="Only the first agent meets each of the others.")
    ] = False,
    match: arena.Matches = False,
    workers: Workers = None,
    scheduler: Scheduler = None,
    move_time: arena.MoveTime = None,
    debug: arena.Debug = False,
    out: arena.Out = None,
    resume: arena.Resume = False,
    records: arena.Records = False,
    as_json: Json = False,
) -> None:
    """Rate agents on the Elo scale, from games between each pair.

    greedy is rated 0, and joins if it is absent. --out gets JSON, CSV and a Markdown report.
    """
    import skipbo_agents

    result = arena.play(
        skipbo_agents.tournament,
        agents,
        rules=rules,
        games=games,
        seed=seed,
        gauntlet=gauntlet,
        match=match,
        workers=workers,
        scheduler=scheduler,
        move_time=move_time,
        debug=debug,
        out=out,
        resume=resume,
        records=records,
    )
    arena.report(result, result.pairings, as_json, out)
    if out is None:
        stderr.print("With --out DIR you also get JSON, CSV and a Markdown report with plots.")
