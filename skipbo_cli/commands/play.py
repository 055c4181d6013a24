"""`skipbo play`."""

from pathlib import Path
from typing import Annotated, Any

import typer

from skipbo_cli.options import Seed, whole_option
from skipbo_cli.output import say
from skipbo_cli.rule_flags import GivenRules, with_rules


def _file_option(help: str) -> Any:
    return typer.Option(metavar="FILE", help=help)


@with_rules
def play(
    opponents: Annotated[
        list[str] | None,
        typer.Argument(
            metavar="AGENT",
            help="One agent for all other seats, or one for each. By default the newest champion.",
        ),
    ] = None,
    rules: GivenRules = None,
    match: Annotated[bool, typer.Option("--match", help="Play a match, not one round.")] = False,
    seat: Annotated[
        int | None, whole_option("--seat", help="Your seat. Seat 0, the default, starts.")
    ] = None,
    seed: Seed = None,
    position: Annotated[Path | None, _file_option("Start from a position.")] = None,
    resume: Annotated[Path | None, _file_option("Go on with a saved game.")] = None,
    save: Annotated[Path | None, _file_option("Keep the game in this new file.")] = None,
    web: Annotated[bool, typer.Option("--web", help="Play in the browser.")] = False,
    port: Annotated[
        int | None,
        whole_option("--port", help="With --web: 8162 if it is free; 0 for any.", high=65535),
    ] = None,
    browser: Annotated[bool, typer.Option(help="With --web: open a browser.")] = True,
) -> None:
    """Play against agents, in the terminal or in the browser."""
    from skipbo_agents.play_session import PlaySession, default_opponent
    from skipbo_cli.saving import SaveFile, at_position, check_free, resumed
    from skipbo_env import Record, Rules, SkipBoError
    from skipbo_env.base.checks import seed_or_random
    from skipbo_env.base.extras import require

    stored = position or resume
    if position and resume:
        raise SkipBoError("give --position or --resume, not both")
    if stored and (rules is not None or seed is not None):
        raise SkipBoError(f"{stored} has its own rules and cards; leave out --seed and the rules")
    if port is not None and not web:
        raise SkipBoError("--port is for the browser table; add --web")
    if web and save and not stored:
        raise SkipBoError("the browser table offers each game as a download; leave out --save")
    if web:
        require("web")

    if resume:
        file = resumed(resume, opponents, seat, match)
    elif position:
        file = at_position(position, opponents, seat, match)
    else:
        opponents = opponents or [default_opponent()]
        record = Record(rules or Rules(len(opponents) + 1), (), seed_or_random(seed), match=match)
        file = SaveFile(PlaySession(record, seat or 0, opponents))
    if save and save != file.path:
        check_free(save)
        file.path = save
    if file.session.is_over:
        say(f"This game is already over: {file.session.outcome}.")

    if web:
        from skipbo_cli.web.lobby import Lobby
        from skipbo_cli.web.server import serve

        serve(Lobby(file.session, seed), port, browser, first=file if stored else None)
    else:
        from skipbo_cli.terminal.playing import play_in_terminal

        play_in_terminal(file)
