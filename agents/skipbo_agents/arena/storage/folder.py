"""An evaluation's folder. Games are added as they come, and a stopped run resumes from there."""

import os
import zlib
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

import numpy as np

from skipbo_agents.arena.play.contest import Contest
from skipbo_agents.arena.play.scoring import Chunk, columns, row_type, spell_out
from skipbo_agents.arena.storage.formats import csv_text, json_text
from skipbo_agents.arena.storage.game_rows import BLOCK
from skipbo_env import SkipBoError
from skipbo_env.base.errors import FileError
from skipbo_env.files import csv_cell, printable, read_json, write_atomic
from skipbo_env.files.records import Record, read_records
from skipbo_env.kernels.state import Array

PROGRESS, RESULT = "progress.json", "result.json"
ROWS, CSV, FORFEITS, RECORDS = "games.bin", "games.csv", "forfeits.jsonl", "records.jsonl"
_GROWING = (ROWS, FORFEITS, RECORDS)
FILES = (*_GROWING, CSV, PROGRESS, RESULT)


class Folder:
    """`progress.json` is written last, and says how much of each growing file counts."""

    def __init__(self, path: Path, contest: Contest, names: Sequence[str]) -> None:
        self.path, self.contest, self.names = path, contest, [csv_cell(name) for name in names]
        self.seconds = np.zeros(contest.agents)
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
            self._sizes = {name: int(saved["bytes"][name]) for name in _GROWING}
            self.seconds += np.array(saved["seconds"], float)
            for name, size in self._sizes.items():
                if size and not 0 < size <= (self.path / name).stat().st_size:
                    raise ValueError(name)
            for rows in self.saved_rows():
                self._checksum = zlib.crc32(rows.tobytes(), self._checksum)
            if self._checksum != saved["crc32"]:
                raise ValueError(ROWS)
        except (KeyError, TypeError, ValueError, OverflowError, OSError):
            raise SkipBoError(
                f"can't resume {self.path}: its files no longer match {PROGRESS}; "
                "restore them, or choose another folder"
            ) from None

    def saved_rows(self) -> Iterator[Array]:
        row = row_type(self.contest)
        games = self._sizes[ROWS] // row.itemsize
        for first in range(0, games, BLOCK):
            count = min(BLOCK, games - first)
            yield np.fromfile(self.path / ROWS, row, count, offset=first * row.itemsize)

    def forfeits(self) -> Iterator[Record]:
        return read_records(self.path / FORFEITS) if self._sizes[FORFEITS] else iter(())

    def add(self, first: int, chunk: Chunk) -> None:
        contents = {
            ROWS: chunk.rows.tobytes(),
            FORFEITS: "".join(record.to_json() + "\n" for record in chunk.forfeits).encode(),
            RECORDS: "".join(line + "\n" for line in chunk.records).encode(),
        }
        for name, content in contents.items():
            if content:
                with self._adding_to(name) as file:
                    if file.tell() != self._sizes[name]:
                        raise SkipBoError(
                            f"another run is writing to {self.path}; stop one of them"
                        )
                    self._sizes[name] += file.write(content)
                    file.flush()
                    os.fsync(file.fileno())
        self._add_to_csv(first, chunk.rows)
        self._checksum = zlib.crc32(contents[ROWS], self._checksum)
        self.seconds += chunk.seconds
        progress = {
            "games": first + len(chunk.rows),
            "bytes": self._sizes,
            "crc32": self._checksum,
            "seconds": self.seconds.tolist(),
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
