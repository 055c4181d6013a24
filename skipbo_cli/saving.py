"""Where a session is saved, and the commands that take it up again."""

import os
from contextlib import closing
from itertools import count
from pathlib import Path

from platformdirs import user_data_path

from skipbo_agents.play_session import (
    PlaySession,
    default_opponent,
    is_shipped,
    opponents_of,
    seat_of,
)
from skipbo_cli.output import command_line
from skipbo_env import Match, SkipBoError
from skipbo_env.base.disk import can_write_in
from skipbo_env.base.errors import RecordError
from skipbo_env.files import read_position
from skipbo_env.files.records import Record, read_records, write_records


class SaveFile:
    """A session's file. Without a path, it takes a free name at the first save."""

    def __init__(self, session: PlaySession, path: Path | None = None) -> None:
        self.session, self.path = session, path

    def save(self, path: Path | None = None) -> None:
        """Later saves go to the same place. Another file is never replaced."""
        if path is not None and (self.path is None or path.absolute() != self.path.absolute()):
            check_free(path)
        path = path or self.path or _free_path()
        write_records(path, [self.session.record])
        self.path = path

    def farewell(self, *flags: str) -> str:
        """`flags` go into the command that resumes the game."""
        session, path = self.session, str(self.path)
        argument = os.path.join(os.curdir, path) if path.startswith("-") else path
        if session.is_over:
            return f"Saved to {path}. Step through it with:\n{command_line('replay', argument)}"
        named = () if all(map(is_shipped, session.opponents)) else session.opponents
        resume = command_line("play", *named, *flags, "--resume", argument)
        return f"Saved to {path}. Go on with:\n{resume}"


def at_position(path: Path, opponents: list[str] | None, seat: int | None, match: bool) -> SaveFile:
    game = read_position(path)
    record = Record(game.rules, (), position=game.to_dict(), match=match or isinstance(game, Match))
    seat = game.current_player if seat is None else seat
    return SaveFile(PlaySession(record, seat, opponents or [default_opponent()]))


def resumed(path: Path, opponents: list[str] | None, seat: int | None, match: bool) -> SaveFile:
    record, is_alone = read_game(path)
    if match and not record.match:
        raise SkipBoError(f"{path} is one round, not a match; leave out --match")
    sat = seat_of(record)
    seat = next(each for each in (seat, sat, record.replay().current_player) if each is not None)
    session = PlaySession(record, seat, opponents or opponents_of(record))
    # A file that holds anything but this session is left as it is.
    return SaveFile(session, path if is_alone and seat == sat else None)


def check_free(path: Path) -> None:
    if os.path.exists(path):
        raise SkipBoError(f"{path} already exists; choose another name")


def read_game(path: Path, number: int | None = None) -> tuple[Record, bool]:
    """A game, by default the first, and whether it is the only one there.

    A file counts its games from 1, and a results folder from 0, as its games.csv does.
    """
    if path.is_dir():
        from skipbo_agents.arena.storage.saved_games import saved_game

        return saved_game(path, number or 0), False
    if number == 0:
        raise RecordError("a file's games count from 1; use --game 1 for the first")
    number = number or 1
    found = 0
    with closing(read_records(path)) as records:  # Windows can't save over an open file
        for found, record in enumerate(records, 1):
            if found == number:
                try:
                    return record, number == 1 and next(records, None) is None
                except SkipBoError:  # a fault further on doesn't spoil this game
                    return record, False
    advice = f"use --game {found} or less" if found else "give a record, as skipbo play saves"
    raise RecordError(f"{path} holds {found or 'no'} game{'s' * (found != 1)}; {advice}")


def _free_path() -> Path:
    folder = Path() if can_write_in(Path()) else user_data_path("skipbo")
    paths = (folder / f"skipbo-game-{number}.jsonl" for number in count(1))
    return next(path for path in paths if not os.path.lexists(path))
