"""Text in whichever encoding and line ends an editor or a shell saved it."""

import codecs
import io
import json
import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, TypeAlias

from skipbo_env.base.errors import FileError, SkipBoError, shorten
from skipbo_env.files.escape import printable

FilePath: TypeAlias = str | os.PathLike[str]

MEGABYTE = 2**20
MAX_TEXT = 16 * MEGABYTE  # characters


def _as_cp1252(error: Any) -> tuple[str, int]:
    """Older Windows programs save cp1252. Its letters are no UTF-8, so they arrive as errors."""
    return error.object[error.start : error.end].decode("cp1252", "replace"), error.end


codecs.register_error("skipbo.cp1252", _as_cp1252)


def as_path(path: FilePath) -> Path:
    if not isinstance(path, str | os.PathLike) or "\0" in str(path) or not str(path):
        raise FileError(f"expected the path of a file, not {shorten(path)}")
    return Path(os.path.expanduser(path))


@contextmanager
def naming(place: object) -> Iterator[None]:
    """Put a file's name, or a line's, before the message of any SkipBoError raised inside."""
    try:
        yield
    except SkipBoError as error:
        error.args = (f"{printable(str(place))}: {error}",)
        raise


def read_text(path: FilePath, limit: int = MAX_TEXT) -> str:
    """The whole text, with `\\n` for every line end. A longer one than `limit` is refused."""
    path = as_path(path)
    with naming(path), _open(path) as file:
        text = file.read(limit + 1)
        if len(text) > limit:
            raise FileError(f"the file is over the limit of {limit // MEGABYTE} MB")
        return _checked(text)


def read_lines(path: FilePath, limit: int = MAX_TEXT) -> Iterator[tuple[int, str]]:
    """Each line that is not blank, with its number, holding one at a time."""
    path = as_path(path)
    with naming(path), _open(path) as file:
        for number, line in enumerate(iter(lambda: file.readline(limit + 1), ""), 1):
            if len(line) > limit:
                raise FileError(f"line {number} is over the limit of {limit // MEGABYTE} MB")
            if line := _checked(line).strip():
                yield number, line


@contextmanager
def _open(path: Path) -> Iterator[io.TextIOWrapper]:
    try:
        with open(path, "rb") as raw:
            yield io.TextIOWrapper(raw, json.detect_encoding(raw.peek(4)), "skipbo.cp1252")
    except FileNotFoundError:
        raise FileError("there is no such file; check the path") from None
    except OSError as error:
        if os.path.isdir(path):
            raise FileError("this is a folder; name a file in it") from None
        raise FileError(f"the file can't be read: {error.strerror}") from None


def _checked(text: str) -> str:
    if "\0" in text.rstrip("\0"):  # zeros at the end are what a power cut leaves
        raise FileError("this is not a text file; is it the right one?")
    return text.strip("\0\ufeff\x1a")  # joining files on Windows leaves the other two
