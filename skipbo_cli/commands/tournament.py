"""`skipbo tournament`."""

from typing import Annotated

import typer

from skipbo_cli import arena
from skipbo_cli.options import Seed, whole_option
from skipbo_cli.output import stderr
from skipbo_cli.rule_flags import GivenRules, with_rules


@with_rules
@arena.with_flags
def tournament(
    flags: arena.Flags,
    agents: Annotated[
        list[str],
        typer.Argument(
            metavar="AGENT...",
            help=f"{arena.AGENT_HELP} NAME=AGENT names one, and class/*/bot.py:act enters many.",
        ),
    ],
    rules: GivenRules,
    games: Annotated[int, whole_option("--games", help="For each pairing.", low=1)] = 1000,
    seed: Seed = None,
    gauntlet: Annotated[
        bool, typer.Option("--gauntlet", help="Only the first agent meets each of the others.")
    ] = False,
    match: arena.Matches = False,
    paired: Annotated[
        bool, arena.switch("--paired", "Play each deal from every seat, even if a program enters.")
    ] = False,
    skip_broken: Annotated[
        bool, arena.switch("--skip-broken", "List an agent that can't be loaded, and play on.")
    ] = False,
) -> None:
    """Rate agents on the Elo scale, from games between each pair.

    greedy is rated 0, and joins if it is absent. If a program enters, the seed is secret and
    every game has a fresh deal. With --resume, a late entrant plays only its own pairings.
    """
    result = arena.play("tournament", **locals())
    arena.report(result, result.pairings, flags)
    if flags.out is None:
        stderr.print("With --out DIR you also get a report to publish, with JSON and CSV files.")
