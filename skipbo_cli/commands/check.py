"""`skipbo check`."""

from typing import Annotated

import typer

from skipbo_cli import arena
from skipbo_cli.output import progress, stdout
from skipbo_cli.rule_flags import GivenRules, with_rules


@with_rules
def check(
    agent: Annotated[str, typer.Argument(metavar="AGENT", help=arena.AGENT_HELP)],
    move_time: arena.MoveTime = None,
    launcher: arena.Launcher = None,
    match: arena.Matches = False,
    rules: GivenRules = None,
) -> None:
    """Play a few games at several tables, or at the one given, and say what fails."""
    from skipbo_agents.arena import check as checking
    from skipbo_agents.arena.options import Options
    from skipbo_env import Rules

    tables = [(rules or Rules(), match)] if rules or match else checking.TABLES
    with progress("Playing") as update:
        options = Options(launcher=launcher, move_time=move_time, progress=update)
        results = checking.check(agent, tables, options)
    stdout.print(checking.in_words(results))
    raise typer.Exit(any(result.agents[0].forfeits for result in results))
