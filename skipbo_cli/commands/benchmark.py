"""`skipbo benchmark`."""

import glob
import os
import re
from typing import Annotated

import typer

from skipbo_cli import arena
from skipbo_cli.options import Json, Scheduler, Workers, whole_option
from skipbo_cli.output import fail

_GROUP = re.compile(r"([^=():/\\]+)=(.+)", re.DOTALL)


def benchmark(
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
    workers: Workers = None,
    scheduler: Scheduler = None,
    move_time: arena.MoveTime = None,
    debug: arena.Debug = False,
    out: arena.Out = None,
    resume: arena.Resume = False,
    records: arena.Records = False,
    as_json: Json = False,
) -> None:
    """Score agents on the standard rule sets, opponents and deals."""
    import skipbo_agents

    result = arena.play(
        skipbo_agents.benchmark,
        _groups(agents),
        tuning=tuning,
        games=games,
        workers=workers,
        scheduler=scheduler,
        move_time=move_time,
        debug=debug,
        out=out,
        resume=resume,
        records=records,
    )
    played = (one for group in result.groups for run in group.runs for one in run.evaluations)
    arena.report(result, played, as_json, out)


def _groups(arguments: list[str]) -> dict[str, list[str]]:
    """A name that comes again adds to its group, as after the shell's `ours=runs/{a,b}`."""
    groups: dict[str, list[str]] = {}
    for argument in arguments:
        named = None if os.path.exists(argument) else _GROUP.fullmatch(argument)
        for agent in _matches(named[2].strip() if named else argument):
            group = groups.setdefault(named[1].strip() if named else agent, [])
            if agent in group:
                fail(f"{agent} is given twice; give each run once")
            group.append(agent)
    return groups


def _matches(pattern: str) -> list[str]:
    """No shell expands a pattern after `NAME=`."""
    if os.path.exists(pattern) or not set(pattern) & set("*?[") or pattern.endswith(")"):
        return [pattern]
    found = [
        path
        for path in glob.glob(os.path.expanduser(pattern))
        if os.path.isdir(path) or path.lower().endswith((".safetensors", ".zip"))
    ]
    if not found and set(pattern) & set("*?"):
        fail(f"{pattern} matches no run's folder or weights file; check the pattern")
    return sorted(found) or [pattern]
