"""`skipbo analyse`."""

from collections.abc import Callable, Iterable, Iterator
from itertools import chain, islice
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from skipbo_cli.options import whole_option
from skipbo_cli.output import progress, stdout

if TYPE_CHECKING:
    from skipbo_env.records import Record

PLOT_FORMATS = ("png", "svg", "pdf")


def analyse(
    files: Annotated[
        list[Path],
        typer.Argument(metavar="FILE...", help="A position, or records.", show_default=False),
    ],
    player: Annotated[
        str | None,
        typer.Option(metavar="NAME", help="Sum up this player's, or seat's, losses in all games."),
    ] = None,
    game: Annotated[
        int | None, whole_option("--game", help="Which game of a file with several.", low=1)
    ] = None,
    top: Annotated[
        int, whole_option("--top", help="How many best turns, or worst positions.", low=1)
    ] = 5,
    plot: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Plot one game's chances of winning.")
    ] = None,
    out: Annotated[
        Path | None, typer.Option(metavar="DIR", help="With --player: save the worst positions.")
    ] = None,
) -> None:
    """Ask the champion about a position, a game, or why a player loses."""
    from skipbo_env import SkipBoError

    if player is not None:
        if game is not None or plot is not None:
            raise SkipBoError("--game and --plot are for one game; leave out --player")
        _player(files, player, top, out)
    elif out is not None or len(files) > 1:
        raise SkipBoError("say whose games to sum up, with --player NAME or --player SEAT")
    elif not _is_position(files[0]):
        _game(files[0], game, plot)
    elif game is not None or plot is not None:
        raise SkipBoError(f"--game and --plot are for records, and {files[0]} is a position")
    else:
        _position(files[0], top)


def _is_position(file: Path) -> bool:
    """A record has its actions on the first line. Each reader explains its own faults."""
    from skipbo_env.files.text import read_lines

    return not any('"actions"' in line.lower() for _, line in islice(read_lines(file), 1))


def _position(file: Path, top: int) -> None:
    import skipbo_agents
    from skipbo_env.files import read_position

    position = read_position(file)
    view = position.view(position.current_player)
    stdout.print(f"{view}\n\n{skipbo_agents.analyse(view, top=top)}")


def _game(file: Path, number: int | None, plot: Path | None) -> None:
    import skipbo_agents
    from skipbo_cli.saving import read_game
    from skipbo_env import SkipBoError
    from skipbo_env.files import open_atomic, printable

    kind = plot.suffix.lower()[1:] if plot else "png"
    if kind not in PLOT_FORMATS:
        raise SkipBoError(f"can't tell what to write to {plot}; end its name in .png, .svg or .pdf")
    record, only = read_game(file, number or 1)
    analysis = skipbo_agents.analyse(record)
    stdout.print(f"{analysis.turn_table()}\n\n{analysis}")
    if plot:
        with open_atomic(plot) as picture:
            analysis.plot().savefig(picture, format=kind, dpi=120)
        stdout.print(f"\nWrote {printable(str(plot))}")
    if not only and number is None:
        stdout.print("\nThis was the first game. --game N picks another; --player sums up all.")


def _player(files: list[Path], player: str, top: int, out: Path | None) -> None:
    import skipbo_agents
    from skipbo_env.files import printable
    from skipbo_env.records import read_records

    player = player.strip()
    who = int(player) if player in tuple("012345") else player
    with progress("Games analysed") as update:
        records = _counted(chain.from_iterable(map(read_records, files)), update)
        analysis = skipbo_agents.analyse(records, player=who, top=top)
    stdout.print(str(analysis))
    if out is not None:
        stdout.print()
        for path in analysis.save_positions(out):
            stdout.print(f"Wrote {printable(str(path))}")


def _counted(records: Iterable["Record"], update: Callable[[int], None]) -> Iterator["Record"]:
    for done, record in enumerate(records):
        update(done)
        yield record
