"""`skipbo analyse`."""

from bisect import bisect_right
from collections.abc import Callable, Iterator
from dataclasses import replace
from itertools import chain, islice
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, NamedTuple

import typer

from skipbo_cli.options import GameNumber, whole_option
from skipbo_cli.output import progress, stdout

if TYPE_CHECKING:
    from skipbo_env.files.records import Record

PLOT_FORMATS = ("png", "svg", "pdf")


def analyse(
    files: Annotated[
        list[Path],
        typer.Argument(
            metavar="FILE...",
            help="A position, a view, records, or a results folder.",
            show_default=False,
        ),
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
    from skipbo_env import SkipBoError

    asked, (file, *more) = _Asked(top, judge), files
    if game is not None or plot is not None:
        if more or player is not None or out is not None:
            raise SkipBoError("--game and --plot are for one game of one file or folder")
        _game(file, game, plot, asked)
    elif player is not None:
        seat = int(player) if player.strip() in tuple("012345") else None
        _player(_record_files(files), player.strip() if seat is None else seat, out, asked)
    elif out is None and any(file.is_dir() for file in files):
        files = _record_files(files)
        for index, name in enumerate(_players_in(files)):
            stdout.print("\n" * bool(index), end="")
            _player(files, name, None, asked)
    elif out is not None or more:
        raise SkipBoError("say whose games to sum up, with --player NAME or --player SEAT")
    elif _is_position(file):
        _position(file, asked)
    else:
        _game(file, None, None, asked)


class _Asked(NamedTuple):
    top: int
    judge: str | None


def _record_files(paths: list[Path]) -> list[Path]:
    return list({file.resolve(): file for path in paths for file in _files_in(path)}.values())


def _files_in(given: Path) -> list[Path]:
    """A file itself, or the records of an evaluation, a tournament or a benchmark."""
    from skipbo_agents.arena.storage.folder import RECORDS
    from skipbo_agents.arena.storage.settings import SETTINGS
    from skipbo_env import SkipBoError

    if not given.is_dir():
        return [given]
    if not (given / SETTINGS).is_file():
        raise SkipBoError(
            f"{given} is not a results folder; give one that --out made, or a file of records"
        )
    found = sorted(given.rglob(RECORDS))
    if not found:
        raise SkipBoError(
            f"{given} holds scores and no moves; play again with --records and a new --out"
        )
    return found


def _is_position(file: Path) -> bool:
    """A record has its actions on the first line. Each reader explains its own faults."""
    from skipbo_env.files.text import read_lines

    return not any('"actions"' in line.lower() for _, line in islice(read_lines(file), 1))


def _position(file: Path, asked: _Asked) -> None:
    import skipbo_agents
    from skipbo_env.files import read_view

    view = read_view(file)
    stdout.print(f"{view}\n\n{skipbo_agents.analyse(view, top=asked.top, judge=asked.judge)}")


def _game(file: Path, number: int | None, plot: Path | None, asked: _Asked) -> None:
    import skipbo_agents
    from skipbo_cli.saving import check_free, read_game
    from skipbo_env import SkipBoError
    from skipbo_env.files import open_atomic, printable

    kind = plot.suffix.lower()[1:] if plot else "png"
    if kind not in PLOT_FORMATS:
        raise SkipBoError(f"can't tell what to write to {plot}; end its name in .png, .svg or .pdf")
    if plot:
        check_free(plot)
    record, only = read_game(file, number)
    analysis = skipbo_agents.analyse(record, top=asked.top, judge=asked.judge)
    stdout.print(f"{analysis.turn_table()}\n\n{analysis}")
    if plot:
        with open_atomic(plot) as picture:
            analysis.plot().savefig(picture, format=kind, dpi=120)
        stdout.print(f"\nWrote {printable(str(plot))}")
    if not only and number is None:
        stdout.print("\nThis was the first game. --game N picks another; --player sums up all.")


def _players_in(files: list[Path]) -> list[str | int]:
    from skipbo_agents.arena.storage.saved_games import read_with_names

    records = chain.from_iterable(map(read_with_names, files))
    named = (record.players or range(record.rules.players) for record in records)
    return list(dict.fromkeys(chain.from_iterable(named)))


def _player(files: list[Path], player: str | int, out: Path | None, asked: _Asked) -> None:
    import skipbo_agents
    from skipbo_env.files import printable

    starts: list[int] = []  # how many games come before each file
    with progress("Games analysed") as update:
        records = _counted(files, starts, update)
        analysis = skipbo_agents.analyse(records, player=player, top=asked.top, judge=asked.judge)
    worst = []
    for blunder in analysis.worst:
        file = bisect_right(starts, blunder.game) - 1
        source = f"{printable(str(files[file]))}, game {blunder.game - starts[file] + 1}"
        worst.append(replace(blunder, source=source))
    stdout.print(str(replace(analysis, worst=tuple(worst))))
    if out is not None:
        stdout.print()
        for path, blunder in zip(analysis.save_positions(out), worst, strict=True):
            stdout.print(f"Wrote {printable(str(path))} ({blunder.place})")


def _counted(
    files: list[Path], starts: list[int], update: Callable[[int], None]
) -> Iterator["Record"]:
    from skipbo_agents.arena.storage.saved_games import read_with_names

    done = 0
    for file in files:
        starts.append(done)
        for record in read_with_names(file):
            update(done)
            done += 1
            yield record
