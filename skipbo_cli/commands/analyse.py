"""`skipbo analyse`."""

from pathlib import Path
from typing import Annotated

import typer

from skipbo_cli.options import GameNumber, whole_option


def analyse(
    files: Annotated[
        list[Path],
        typer.Argument(metavar="FILE", help="A position, a view, records, or a results folder."),
    ],
    player: Annotated[
        str | None,
        typer.Option(metavar="NAME", help="Sum up this player's, or seat's, losses in all games."),
    ] = None,
    game: GameNumber = None,
    top: Annotated[
        int, whole_option("--top", help="How many best turns, or worst mistakes.", low=1)
    ] = 5,
    plot: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Plot one game's chances, in a new file.")
    ] = None,
    out: Annotated[
        Path | None, typer.Option(metavar="DIR", help="With --player: save the worst positions.")
    ] = None,
    judge: Annotated[
        str | None,
        typer.Option(metavar="AGENT", help="Another champion than champion-v2."),
    ] = None,
) -> None:
    """Ask the champion about a position, a game, or why a player loses."""
    from skipbo_cli.terminal.coaching import Coach, is_position
    from skipbo_env import SkipBoError

    coach, (file, *more) = Coach(top, judge), files
    if game is not None or plot is not None:
        if more or player is not None or out is not None:
            raise SkipBoError("--game and --plot are for one game of one file or folder")
        coach.game(file, game, plot)
    elif player is not None:
        player = player.strip()
        coach.player(files, int(player) if player in tuple("012345") else player, out)
    elif out is None and any(file.is_dir() for file in files):
        coach.every_player(files)
    elif out is not None or more:
        raise SkipBoError("say whose games to sum up, with --player NAME or --player SEAT")
    elif is_position(file):
        coach.position(file)
    else:
        coach.game(file)
