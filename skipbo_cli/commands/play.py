"""`skipbo play`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from skipbo_cli.options import Seed, whole_option, with_rules

if TYPE_CHECKING:
    from skipbo_cli.saving import SaveFile
    from skipbo_env import Rules


def _file_option(name: str, help: str) -> Any:
    return typer.Option(name, metavar="FILE", help=help, show_default=False)


@with_rules
def play(
    opponents: Annotated[
        list[str] | None,
        typer.Argument(
            metavar="AGENT",
            help="One agent for all other seats, or one for each. By default the newest champion.",
            show_default=False,
        ),
    ] = None,
    rules: "Rules | None" = None,
    match: Annotated[bool, typer.Option("--match", help="Play a match, not one round.")] = False,
    seat: Annotated[
        int | None, whole_option("--seat", help="Your seat. Seat 0, the default, starts.")
    ] = None,
    seed: Seed = None,
    position: Annotated[Path | None, _file_option("--position", "Start from a position.")] = None,
    resume: Annotated[Path | None, _file_option("--resume", "Go on with a saved game.")] = None,
    save: Annotated[Path | None, _file_option("--save", "Keep the game in this new file.")] = None,
    web: Annotated[bool, typer.Option("--web", help="Play in the browser.")] = False,
    port: Annotated[
        int | None,
        whole_option("--port", help="With --web: 8162 if it is free; 0 for any.", high=65535),
    ] = None,
    browser: Annotated[bool, typer.Option(help="With --web: open a browser.")] = True,
) -> None:
    """Play against agents, in the terminal or in the browser."""
    from skipbo_agents.play_session import PlaySession, default_opponent
    from skipbo_cli.saving import SaveFile, check_free
    from skipbo_cli.terminal.screen import say
    from skipbo_env import Rules, SkipBoError
    from skipbo_env.base.checks import seed_or_random
    from skipbo_env.base.extras import require
    from skipbo_env.files.records import Record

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
        file = _resumed(resume, opponents, seat, match)
    elif position:
        file = _at_position(position, opponents, seat, match)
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


def _at_position(
    path: Path, opponents: list[str] | None, seat: int | None, match: bool
) -> "SaveFile":
    from skipbo_agents.play_session import PlaySession, default_opponent
    from skipbo_cli.saving import SaveFile
    from skipbo_env import Match
    from skipbo_env.files import read_position
    from skipbo_env.files.records import Record

    game = read_position(path)
    record = Record(game.rules, (), position=game.to_dict(), match=match or isinstance(game, Match))
    seat = game.current_player if seat is None else seat
    return SaveFile(PlaySession(record, seat, opponents or [default_opponent()]))


def _resumed(path: Path, opponents: list[str] | None, seat: int | None, match: bool) -> "SaveFile":
    from skipbo_agents.play_session import PlaySession, opponents_of, seat_of
    from skipbo_cli.saving import SaveFile, read_game
    from skipbo_env import SkipBoError

    record, is_alone = read_game(path)
    if match and not record.match:
        raise SkipBoError(f"{path} is one round, not a match; leave out --match")
    sat = seat_of(record)
    seat = next(each for each in (seat, sat, record.replay().current_player) if each is not None)
    session = PlaySession(record, seat, opponents or opponents_of(record))
    # A file that holds anything but this session is left as it is.
    return SaveFile(session, path if is_alone and seat == sat else None)
