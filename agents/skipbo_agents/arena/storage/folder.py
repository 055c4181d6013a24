"""An evaluation's folder. Games are added as they come, and a stopped run resumes from there."""

import os
import zlib
from collections.abc import Iterator, Sequence
from importlib.metadata import version
from pathlib import Path
from typing import Any

import numpy as np

from skipbo_agents.arena.play.contest import Contest
from skipbo_agents.arena.play.scoring import ROW, Chunk, columns, spell_out
from skipbo_agents.arena.reports.text import csv_text, json_text
from skipbo_agents.arena.storage.game_rows import BLOCK
from skipbo_env import SkipBoError
from skipbo_env.files import csv_cell, read_json, write_atomic
from skipbo_env.kernels.state import Array
from skipbo_env.lenient import check_version
from skipbo_env.records import Record, read_records

VERSION = 1
SETTINGS, PROGRESS, RESULT = "settings.json", "progress.json", "result.json"
ROWS, CSV, FORFEITS, RECORDS = "games.bin", "games.csv", "forfeits.jsonl", "records.jsonl"
_GROWING = (ROWS, FORFEITS, RECORDS)


def settle(path: Path, settings: dict[str, Any], resume: bool, others: Sequence[str]) -> None:
    """Write a new folder's settings, or check that an old folder's are these.

    `others` are the files that the run will write there.
    """
    settings = {"version": VERSION, "skipbo_version": version("skipbo"), **settings}
    if not os.path.exists(path / SETTINGS):
        for name in others:
            if os.path.exists(path / name):
                raise SkipBoError(f"{path / name} would be overwritten; choose another folder")
        write_atomic(path / SETTINGS, json_text(settings))
        return
    if not resume:
        raise SkipBoError(
            f"{path} already holds results; add --resume to go on, or choose another folder"
        )
    saved = read_json(path / SETTINGS)
    check_version("folder", saved, VERSION, SkipBoError)
    for difference in _differences(saved if isinstance(saved, dict) else {}, settings):
        raise SkipBoError(f"can't resume {path}: {difference}; undo that, or choose another folder")


def _differences(saved: dict[str, Any], now: dict[str, Any]) -> Iterator[str]:
    for key, value in now.items():
        old = saved.get(key)
        if key == "agents" and isinstance(old, list) and len(old) == len(value):
            for before, agent in zip(old, value, strict=True):
                if not isinstance(before, dict) or before.get("name") != agent["name"]:
                    yield f"{agent['name']} did not have that place among its agents"
                elif before != agent:
                    yield f"the agent {agent['name']} has changed since its games were played"
        elif key == "agents":
            yield "it was played by other agents"
        elif isinstance(old, dict) and isinstance(value, dict):
            yield from _differences(old, value)
        elif old != value:
            yield f"{key} was {old}, and is now {value}"


class Folder:
    """`progress.json` is written last, and says how much of each growing file counts."""

    def __init__(self, path: Path, contest: Contest, names: Sequence[str]) -> None:
        self.path, self.contest, self.names = path, contest, [csv_cell(name) for name in names]
        self.seconds = np.zeros(contest.agents)
        self._sizes, self._checksum = dict.fromkeys(_GROWING, 0), 0

    def open(self, settings: dict[str, Any], resume: bool) -> Iterator[Array]:
        """Give the rows that are already saved, and drop whatever was written after them."""
        settle(self.path, settings, resume, (*_GROWING, CSV, PROGRESS, RESULT))
        if (self.path / PROGRESS).exists():
            self._read_progress()
        for name, size in self._sizes.items():
            if size:
                os.truncate(self.path / name, size)
            else:
                (self.path / name).unlink(missing_ok=True)
        # Made anew, since it may have been saved from a spreadsheet.
        write_atomic(self.path / CSV, csv_text([columns(self.contest)]))
        for block, rows in enumerate(self._saved_rows()):
            self._add_to_csv(block * BLOCK, rows)
            yield rows

    def _read_progress(self) -> None:
        saved = read_json(self.path / PROGRESS)
        try:
            self._sizes = {name: int(saved["bytes"][name]) for name in _GROWING}
            self.seconds += np.array(saved["seconds"], float)
            for name, size in self._sizes.items():
                if size and not 0 < size <= (self.path / name).stat().st_size:
                    raise ValueError(name)
            for rows in self._saved_rows():
                self._checksum = zlib.crc32(rows.tobytes(), self._checksum)
            if self._checksum != saved["crc32"]:
                raise ValueError(ROWS)
        except (KeyError, TypeError, ValueError, OverflowError, OSError):
            raise SkipBoError(
                f"can't resume {self.path}: its files no longer match {PROGRESS}; "
                "restore them, or choose another folder"
            ) from None

    def _saved_rows(self) -> Iterator[Array]:
        games = self._sizes[ROWS] // ROW.itemsize
        for first in range(0, games, BLOCK):
            count = min(BLOCK, games - first)
            yield np.fromfile(self.path / ROWS, ROW, count, offset=first * ROW.itemsize)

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
                with open(self.path / name, "ab") as file:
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
        with open(self.path / CSV, "ab") as file:
            file.write(lines.encode(errors="replace"))
