"""`skipbo replay`."""

import re
from dataclasses import replace
from pathlib import Path
from typing import Annotated

import typer

from skipbo_cli.options import GameNumber, whole_option
from skipbo_cli.output import progress, say, stderr

MAX_MOVES = 20_000
MAX_GIF_MOVES = 1_000  # Pillow holds every frame in memory
SUFFIXES = (".html", ".htm", ".gif", ".txt")


def replay(
    file: Annotated[
        Path,
        typer.Argument(metavar="RECORD", help="A file of games, or a results folder."),
    ],
    out: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="Write a new .html, .gif or .txt file."),
    ] = None,
    game: GameNumber = None,
    seat: Annotated[
        int | None, whole_option("--seat", help="Whose view to show. The default is yours, or 0.")
    ] = None,
    all_seeing: Annotated[bool, typer.Option("--all-seeing", help="Show every hand.")] = False,
    moves: Annotated[
        str | None,
        typer.Option(metavar="A-B", help="Only from move A to move B."),
    ] = None,
    coach: Annotated[bool, typer.Option(help="Mark mistakes, in the terminal or a page.")] = True,
) -> None:
    """Step through a game in the terminal, or write it as a web page or a GIF."""
    from skipbo_agents.play_session import seat_of
    from skipbo_cli.saving import check_free, read_game
    from skipbo_cli.terminal.screen import quoted
    from skipbo_env import SkipBoError
    from skipbo_env.base.checks import whole_number
    from skipbo_env.files import write_atomic
    from skipbo_env.render.frames import frames_of
    from skipbo_env.render.text import write_scene

    suffix = None if out is None else out.suffix.lower()
    if suffix not in (None, *SUFFIXES):
        raise SkipBoError(f"can't tell what to write to {out}; end its name in .html, .gif or .txt")
    record, _ = read_game(file, game)
    seat = (seat_of(record) or 0) if seat is None else seat
    seat = whole_number("--seat", seat, 0, record.rules.players - 1)
    viewer = None if all_seeing else seat
    first, last = _span(moves, len(record.actions), suffix == ".gif")
    if last < len(record.actions):
        record = replace(record, actions=record.actions[:last], forfeit=None)
    frames = (frame for frame in frames_of(record) if frame.played >= first)

    if out is None:
        from skipbo_agents import analyse
        from skipbo_cli.terminal.stepping import step_through

        with stderr.status("Going through the game"):
            turns = analyse(record).turns if coach else ()
        step_through(list(frames), viewer, turns)
        return
    check_free(out)
    if suffix == ".gif":
        from skipbo_env.render.gif import paint_gif

        scenes = [frame.scene(viewer) for frame in frames]
        with progress("Drawing", len(scenes)) as update:
            write_atomic(out, paint_gif(scenes, update))
    elif suffix == ".txt":
        tables = (
            f"Move {frame.played}\n{write_scene(frame.scene(viewer))}\n{quoted(frame.note)}"
            for frame in frames
        )
        write_atomic(out, "\n".join(tables))
    else:
        from skipbo_agents.pages.replay import replay_page
        from skipbo_cli.web.payloads import coach_payload

        with stderr.status("Going through the game"):
            marks = coach_payload(record, first) if coach else {}
        write_atomic(out, replay_page(record, seat, all_seeing=all_seeing, first=first, **marks))
    say(f"Wrote {out}")


def _span(moves: str | None, total: int, is_gif: bool) -> tuple[int, int]:
    from skipbo_env import SkipBoError
    from skipbo_env.base.errors import shorten

    span = re.fullmatch(r"(\d{0,9})-(\d{0,9})", "".join((moves or "-").split()))
    first, last = (int(span[1] or 0), min(int(span[2] or total), total)) if span else (1, 0)
    if first > last:
        raise SkipBoError(f"--moves takes a range such as 0-{total}, not {shorten(moves)}")
    most = MAX_GIF_MOVES if is_gif else MAX_MOVES
    if last - first > most:
        raise SkipBoError(
            f"{last - first:,} moves are more than the {most:,} that this replay can hold; "
            f"choose a part, as with --moves {first}-{first + most}"
        )
    return first, last
