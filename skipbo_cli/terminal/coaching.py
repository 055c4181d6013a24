"""What `skipbo analyse` prints."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from itertools import chain, islice
from pathlib import Path
from typing import NamedTuple

from skipbo_agents import analyse
from skipbo_agents.arena.storage.folder import RECORDS
from skipbo_agents.arena.storage.saved_games import read_with_names
from skipbo_agents.arena.storage.settings import SETTINGS
from skipbo_cli.output import progress, say
from skipbo_cli.saving import check_free, read_game
from skipbo_env import Record, SkipBoError
from skipbo_env.files import open_atomic, read_view
from skipbo_env.files.text import read_lines


class Coach(NamedTuple):
    top: int
    judge: str | None

    def position(self, file: Path) -> None:
        view = read_view(file)
        say(f"{view}\n\n{analyse(view, top=self.top, judge=self.judge)}")

    def game(self, file: Path, number: int | None = None, plot: Path | None = None) -> None:
        if plot:
            if plot.suffix.lower() not in (".png", ".svg", ".pdf"):
                raise SkipBoError(
                    f"can't tell what to write to {plot}; end its name in .png, .svg or .pdf"
                )
            check_free(plot)
        record, only = read_game(file, number)
        analysis = analyse(record, top=self.top, judge=self.judge)
        say(f"{analysis.turn_table()}\n\n{analysis}")
        if plot:
            with open_atomic(plot) as picture:
                analysis.plot().savefig(picture, format=plot.suffix.lower()[1:], dpi=120)
            say(f"\nWrote {plot}")
        if not only and number is None:
            say("\nThis was the first game. --game N picks another; --player sums up all.")

    def every_player(self, paths: list[Path]) -> None:
        records = chain.from_iterable(map(read_with_names, _record_files(paths)))
        named = (record.players or range(record.rules.players) for record in records)
        for index, name in enumerate(dict.fromkeys(name for names in named for name in names)):
            print(end="\n" * bool(index))
            self.player(paths, name)

    def player(self, paths: list[Path], player: str | int, out: Path | None = None) -> None:
        sources: list[str] = []  # of each game so far

        def records(update: Callable[[int], None]) -> Iterator[Record]:
            for file in _record_files(paths):
                for number, record in enumerate(read_with_names(file), 1):
                    update(len(sources))
                    sources.append(f"{file}, game {number}")
                    yield record

        with progress("Games analysed") as update:
            analysis = analyse(records(update), player=player, top=self.top, judge=self.judge)
        worst = tuple(replace(one, source=sources[one.game]) for one in analysis.worst)
        say(str(replace(analysis, worst=worst)) + "\n" * (out is not None))
        if out is not None:
            for path, blunder in zip(analysis.save_positions(out), worst, strict=True):
                say(f"Wrote {path} ({blunder.place})")


def is_position(file: Path) -> bool:
    """A record has its actions on the first line. Each reader explains its own faults."""
    return not any('"actions"' in line.lower() for _, line in islice(read_lines(file), 1))


def _record_files(paths: list[Path]) -> list[Path]:
    """Files themselves, and the records of an evaluation, a tournament or a benchmark."""
    files: dict[Path, Path] = {}
    for path in paths:
        if path.is_dir() and not (path / SETTINGS).is_file():
            raise SkipBoError(
                f"{path} is not a results folder; give one that --out made, or a file of records"
            )
        found = sorted(path.rglob(RECORDS)) if path.is_dir() else [path]
        if not found:
            raise SkipBoError(
                f"{path} holds scores and no moves; play again with --records and a new --out"
            )
        files |= {file.resolve(): file for file in found}
    return list(files.values())
