"""Keeps a row for each game, on disk once they are many, so that memory stays flat."""

import io
import tempfile
import weakref
from collections.abc import Iterator
from typing import Any

import numpy as np

from skipbo_env.kernels.state import Array

BLOCK = 6000  # games; whole deals at every table


class GameRows:
    def __init__(self, row: np.dtype[Any], content: bytes = b"") -> None:
        self._row = row
        self._file = tempfile.SpooledTemporaryFile(max_size=2**20)  # noqa: SIM115
        weakref.finalize(self, self._file.close)
        self._file.write(content)

    def add(self, rows: Array) -> None:
        self._file.seek(0, io.SEEK_END)
        self._file.write(rows.tobytes())

    def __iter__(self) -> Iterator[tuple[int, Array]]:
        """Blocks of rows, each with the number of its first game."""
        size = self._row.itemsize
        for first in range(0, self._file.seek(0, io.SEEK_END) // size, BLOCK):
            self._file.seek(first * size)
            yield first, np.frombuffer(self._file.read(BLOCK * size), self._row)

    def __reduce__(self) -> tuple[Any, ...]:
        return GameRows, (self._row, b"".join(rows.tobytes() for _, rows in self))
