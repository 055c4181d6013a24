"""`skipbo replay`."""

import re
from dataclasses import replace
from itertools import takewhile
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from skipbo_cli.options import whole_option
from skipbo_cli.output import progress, stderr, stdout

if TYPE_CHECKING:
    from skipbo_agents.coach import TurnAnalysis
    from skipbo_env.files.records import Record
    from skipbo_env.render.frames import Frame

MAX_MOVES = 20_000
MAX_GIF_MOVES = 1_000  # Pillow holds every frame in memory
SUFFIXES = (".html", ".htm", ".gif", ".txt")


def replay(
    file: Annotated[
        Path, typer.Argument(metavar="RECORD", help="A file of games.", show_default=False)
    ],
    out: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="Write an .html, .gif or .txt file.", show_default=False),
    ] = None,
    game: Annotated[int, whole_option("--game", help="Which game of the file.", low=1)] = 1,
    seat: Annotated[
        int | None, whole_option("--seat", help="Whose view to show. The default is yours, or 0.")
    ] = None,
    all_seeing: Annotated[bool, typer.Option("--all-seeing", help="Show every hand.")] = False,
    moves: Annotated[
        str | None,
        typer.Option(metavar="A-B", help="Only from move A to move B.", show_default=False),
    ] = None,
    coach: Annotated[bool, typer.Option(help="Mark mistakes, in the terminal or a page.")] = True,
) -> None:
    """Step through a game in the terminal, or write it as a web page or a GIF."""
    from skipbo_agents.play_session import seat_of
    from skipbo_cli.saving import read_game
    from skipbo_env import SkipBoError
    from skipbo_env.base.checks import whole_number
    from skipbo_env.files import printable, write_atomic
    from skipbo_env.render.text import write_scene

    suffix = None if out is None else out.suffix.lower()
    if suffix not in (None, *SUFFIXES):
        raise SkipBoError(f"can't tell what to write to {out}; end its name in .html, .gif or .txt")
    record, _ = read_game(file, game)
    seat = (seat_of(record) or 0) if seat is None else seat
    seat = whole_number("--seat", seat, 0, record.rules.players - 1)
    viewer = None if all_seeing else seat
    frames = _frames(record, moves, MAX_GIF_MOVES if suffix == ".gif" else MAX_MOVES)
    turns = _coached(record, frames[-1].played) if coach and suffix not in (".gif", ".txt") else ()

    if out is None:
        from skipbo_cli.terminal.stepping import step_through

        step_through(frames, viewer, turns)
        return
    if suffix == ".gif":
        from skipbo_env.render.gif import paint_gif

        with progress("Drawing", len(frames)) as update:
            write_atomic(out, paint_gif([frame.scene(viewer) for frame in frames], update))
    elif suffix == ".txt":
        tables = (f"Move {frame.played}\n{write_scene(frame.scene(viewer))}\n" for frame in frames)
        write_atomic(out, "\n".join(tables))
    else:
        from skipbo_cli.web.page import replay_page

        write_atomic(out, replay_page(frames, seat, all_seeing, turns))
    stdout.print(f"Wrote {printable(str(out))}")


def _frames(record: "Record", moves: str | None, most: int) -> list["Frame"]:
    from skipbo_env import SkipBoError
    from skipbo_env.base.errors import shorten
    from skipbo_env.render.frames import frames_of

    total = len(record.actions)
    span = re.fullmatch(r"(\d{0,9})(?:-|\u2013|:|\.\.)(\d{0,9})", "".join((moves or "-").split()))
    first, last = (int(span[1] or 0), min(int(span[2] or total), total)) if span else (1, 0)
    if first > last:
        raise SkipBoError(f"--moves takes a range such as 0-{total}, not {shorten(moves)}")
    if last - first > most:
        raise SkipBoError(
            f"{last - first:,} moves are more than the {most:,} that this replay can hold; "
            f"choose a part, as with --moves {first}-{first + most}"
        )
    frames = takewhile(lambda frame: frame.played <= last, frames_of(record))
    return [frame for frame in frames if frame.played >= first]


def _coached(record: "Record", last: int) -> list["TurnAnalysis"]:
    from skipbo_cli.review import review

    shown = replace(record, actions=record.actions[:last], forfeit=None)
    with stderr.status("The coach is going through the game (--no-coach skips this)"):
        return list(review(shown).turns)
