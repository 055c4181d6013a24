"""`skipbo benchmark`."""

from typing import Annotated

import typer

from skipbo_cli import arena
from skipbo_cli.options import whole_option
from skipbo_cli.output import fail


@arena.with_flags
def benchmark(
    flags: arena.Flags,
    agents: Annotated[
        list[str],
        typer.Argument(
            metavar="AGENT...",
            help=f"{arena.AGENT_HELP} NAME=PATTERN, as in ours=runs/a-*, is a group of seeds.",
        ),
    ],
    tuning: Annotated[
        bool, typer.Option("--tuning", help="Use the second set of deals, which is for tuning.")
    ] = False,
    games: Annotated[
        int | None,
        whole_option("--games", help="Shorten each test to this, for a quick look.", low=1),
    ] = None,
) -> None:
    """Score agents on the standard rule sets, opponents and deals."""
    result = arena.play("benchmark", _groups(agents), flags, tuning=tuning, games=games)
    played = (one for group in result.groups for run in group.runs for one in run.evaluations)
    arena.report(result, played, flags)


def _groups(arguments: list[str]) -> dict[str, list[str]]:
    """A name that comes again adds to its group, as after the shell's `ours=runs/{a,b}`."""
    from skipbo_agents.arena.entrants import expand, split_name

    groups: dict[str, list[str]] = {}
    for name, pattern in map(split_name, arguments):
        for agent in expand(pattern).values():
            group = groups.setdefault(name or agent, [])
            if agent in group:
                fail(f"{agent} is given twice; give each run once")
            group.append(agent)
    return groups
