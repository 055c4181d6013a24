"""An evaluation's folder. Games are added as they come, and a stopped run resumes from there."""

import os
import zlib
from collections.abc import Generator, Iterator, Sequence
from contextlib import contextmanager
from itertools import islice
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np

from skipbo_agents.arena.play.contest import Contest
from skipbo_agents.arena.play.scoring import Chunk, columns, row_type, spell_out
from skipbo_agents.arena.storage.formats import csv_text, json_text
from skipbo_agents.arena.storage.game_rows import BLOCK
from skipbo_agents.notes import USAGE
from skipbo_env import SkipBoError
from skipbo_env.base.errors import FileError
from skipbo_env.files import csv_cell, printable, read_json, write_atomic
from skipbo_env.files.records import Record, read_records
from skipbo_env.kernels.state import Array

PROGRESS, RESULT = "progress.json", "result.json"
ROWS, MOVES, CSV = "games.bin", "moves.bin", "games.csv"
FORFEITS, RECORDS, SPOOL = "forfeits.jsonl", "records.jsonl", "unsaved.jsonl"
_GROWING = (ROWS, MOVES, FORFEITS, RECORDS)
FILES = (*_GROWING, CSV, SPOOL, PROGRESS, RESULT)


class Folder:
    """`progress.json` is written last, and says how much of each growing file counts."""

    def __init__(self, path: Path, contest: Contest, names: Sequence[str]) -> None:
        self.path, self.contest, self.names = path, contest, [csv_cell(name) for name in names]
        self.spent = np.zeros((contest.agents, 1 + len(USAGE)))
        self._moves_from = 0  # the first game whose moves are kept
        self._sizes, self._checksum = dict.fromkeys(_GROWING, 0), 0

    def open(self) -> Iterator[Array]:
        """Give the rows that are already saved, and drop whatever was written after them."""
        for name, size in self._sizes.items():
            if not size:
                (self.path / name).unlink(missing_ok=True)
            elif (self.path / name).stat().st_size > size:
                os.truncate(self.path / name, size)
        # Made anew, since it may have been saved from a spreadsheet.
        write_atomic(self.path / CSV, csv_text([columns(self.contest)]))
        for block, rows in enumerate(self.saved_rows()):
            self._add_to_csv(block * BLOCK, rows)
            yield rows

    def read_progress(self) -> None:
        if not (self.path / PROGRESS).exists():
            return
        saved = read_json(self.path / PROGRESS)
        try:
            sizes = {MOVES: 0, **saved["bytes"]}
            self._sizes = {name: int(sizes[name]) for name in _GROWING}
            self._moves_from = int(saved.get("moves_from", saved["games"]))
            self.spent[:, 0], self.spent[:, 1:] = saved["seconds"], saved.get("usage", 0)
            for name, size in self._sizes.items():
                if size and not 0 < size <= (self.path / name).stat().st_size:
                    raise ValueError(name)
            for rows in self.saved_rows():
                self._checksum = zlib.crc32(rows.tobytes(), self._checksum)
            if self._checksum != saved["crc32"]:
                raise ValueError(ROWS)
        except (KeyError, TypeError, ValueError, OverflowError, OSError):
            raise SkipBoError(
                f"the files in {self.path} no longer match its {PROGRESS}; "
                "restore them, or choose another folder"
            ) from None

    def saved_rows(self) -> Iterator[Array]:
        row = row_type(self.contest)
        games = self._sizes[ROWS] // row.itemsize
        for first in range(0, games, BLOCK):
            count = min(BLOCK, games - first)
            yield np.fromfile(self.path / ROWS, row, count, offset=first * row.itemsize)

    def saved_games(self) -> Generator[tuple[Any, bytes | None], None, None]:
        """Each game's row, and its actions if they are kept."""
        rows = (row for block in self.saved_rows() for row in block)
        yield from ((row, None) for row in islice(rows, self._moves_from))
        if self._sizes[MOVES]:
            with open(self.path / MOVES, "rb") as moves:
                yield from ((row, moves.read(row["actions"].sum())) for row in rows)
        yield from ((row, b"") for row in rows)

    def forfeits(self) -> Iterator[Record]:
        return read_records(self.path / FORFEITS) if self._sizes[FORFEITS] else iter(())

    def add(self, first: int, chunk: Chunk) -> None:
        contents = {
            ROWS: chunk.rows.tobytes(),
            MOVES: chunk.actions,
            FORFEITS: "".join(record.to_json() + "\n" for record in chunk.forfeits).encode(),
            RECORDS: "".join(line + "\n" for line in chunk.records.values()).encode(),
        }
        for name, content in contents.items():
            if content:
                with self._adding_to(name) as file:
                    self._sizes[name] += file.write(content)
                    file.flush()
                    os.fsync(file.fileno())
        self._add_to_csv(first, chunk.rows)
        self._checksum = zlib.crc32(contents[ROWS], self._checksum)
        self.spent += chunk.spent
        progress = {
            "games": first + len(chunk.rows),
            "bytes": self._sizes,
            "crc32": self._checksum,
            "seconds": self.spent[:, 0].tolist(),
            "usage": self.spent[:, 1:].tolist(),
            "moves_from": self._moves_from,
        }
        write_atomic(self.path / PROGRESS, json_text(progress))

    def _add_to_csv(self, first: int, rows: Array) -> None:
        lines = csv_text(spell_out(self.contest, self.names, first, rows))
        with self._adding_to(CSV) as file:
            file.write(lines.encode(errors="replace"))

    @contextmanager
    def _adding_to(self, name: str) -> Iterator[BinaryIO]:
        try:
            with open(self.path / name, "ab") as file:
                yield file
        except OSError as error:
            raise FileError(
                f"{printable(str(self.path / name))} can't be written: {error.strerror or error}; "
                "see to that, and add --resume to go on from the games that are saved"
            ) from error
