"""Text in whichever encoding and line ends an editor or a shell saved it."""

import codecs
import io
import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TypeAlias

from skipbo_env.base.errors import FileError, SkipBoError, shorten
from skipbo_env.files.escape import printable

FilePath: TypeAlias = str | os.PathLike[str]

MEGABYTE = 2**20
MAX_TEXT = 16 * MEGABYTE  # characters

# UTF-32's marks come first, since one begins with UTF-16's.
_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32-le"),
    (codecs.BOM_UTF32_BE, "utf-32-be"),
    (codecs.BOM_UTF16_LE, "utf-16-le"),
    (codecs.BOM_UTF16_BE, "utf-16-be"),
)
_UNMARKED: dict[tuple[int, ...], str] = {(1, 3): "utf-16-le", (0, 2): "utf-16-be"}
_NOT_UTF8 = re.compile("[\udc80-\udcff]")  # the bytes that `surrogateescape` set aside
_INVISIBLE = "\ufeff\x1a"  # a byte-order mark, and the end mark that Windows' `copy` leaves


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
            raise FileError(f"the file is over the limit of {_size(limit)}; is it the right one?")
        return _clean(text)


def read_lines(path: FilePath, limit: int = MAX_TEXT) -> Iterator[tuple[int, str]]:
    """Each line that is not blank, with its number, holding one at a time."""
    path = as_path(path)
    with naming(path), _open(path) as file:
        for number, line in enumerate(iter(lambda: file.readline(limit + 1), ""), 1):
            if len(line) > limit:
                raise FileError(f"line {number} is over the limit of {_size(limit)}")
            if line := _clean(line).strip():
                yield number, line


@contextmanager
def _open(path: Path) -> Iterator[io.TextIOWrapper]:
    try:
        with open(path, "rb") as raw:
            encoding = _encoding(raw.peek(4)[:4])
            errors = "surrogateescape" if encoding == "utf-8" else "replace"
            with io.TextIOWrapper(raw, encoding, errors) as file:
                yield file
    except FileNotFoundError:
        raise FileError("there is no such file; check the path") from None
    except OSError as error:
        if os.path.isdir(path):
            raise FileError("this is a folder; name a file in it") from None
        raise FileError(f"the file can't be read: {error.strerror}") from None


def _encoding(start: bytes) -> str:
    for mark, encoding in _MARKS:
        if start.startswith(mark):
            return encoding
    # Our formats begin with ASCII, which UTF-16 pads with zeros.
    zeros = tuple(index for index, byte in enumerate(start) if byte == 0)
    return _UNMARKED.get(zeros, "utf-8")


def _clean(text: str) -> str:
    text = text.rstrip("\0")  # what a power cut leaves in place of a file's end
    if "\0" in text:
        raise FileError("this is not a text file; is it the right one?")
    text = text.strip(_INVISIBLE)
    if not text.isascii() and _NOT_UTF8.search(text):
        return text.encode("utf-8", "surrogateescape").decode("cp1252", "replace")
    return text


def _size(characters: int) -> str:
    return f"{characters // MEGABYTE} MB" if characters >= MEGABYTE else f"{characters} characters"
