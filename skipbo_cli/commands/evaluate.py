"""`skipbo eval`."""

from typing import Annotated

import typer

from skipbo_cli import arena
from skipbo_cli.options import Seed, positive_option, whole_option
from skipbo_cli.rule_flags import GivenRules, with_rules


@with_rules
@arena.with_flags
def evaluate(
    flags: arena.Flags,
    agents: Annotated[list[str], typer.Argument(metavar="AGENT AGENT...", help=arena.AGENT_HELP)],
    games: Annotated[
        int | None,
        whole_option(
            "--games",
            help="Rounded up to whole rotations of the seats. 1,000 by default; with --sprt or "
            "--precision, the most to play.",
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
    precision: Annotated[
        float | None,
        positive_option(
            "--precision",
            help="Stop when each interval reaches at most this far to each side, such as 0.01.",
        ),
    ] = None,
    rules: GivenRules = None,
) -> None:
    """Compare agents, each deal played from every seat.

    Two agents at a larger table are one against a field of the other, or a team of each.
    """
    result = arena.play("evaluate", **locals())
    arena.report(result, [result], flags)
