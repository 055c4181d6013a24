"""Writing that leaves either the old file or the whole new one."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

from skipbo_env.base.disk import replacing
from skipbo_env.base.errors import FileError
from skipbo_env.files.escape import printable
from skipbo_env.files.text import FilePath, as_path


def write_atomic(path: FilePath, content: str | bytes) -> None:
    """Text is written as UTF-8, with its line ends as they are. Missing folders are made."""
    with open_atomic(path) as file:
        file.write(content.encode(errors="replace") if isinstance(content, str) else content)


@contextmanager
def open_atomic(path: FilePath) -> Iterator[BinaryIO]:
    """A binary file that takes the place of `path` only if the block ends without an error."""
    target = as_path(path)
    try:
        if target.is_dir():
            raise FileError(f"{printable(str(path))} is a folder; name a file in it")
        # A pipe or a device can't be replaced.
        in_place = target.exists() and not target.is_file()
        with open(target, "wb") if in_place else replacing(Path(os.path.realpath(target))) as file:
            yield file
    except OSError as error:
        cause = "a part of its path is a file" if isinstance(error, FileExistsError) else None
        raise FileError(
            f"{printable(str(path))} can't be written: {cause or error.strerror or error}; "
            "make room, choose another place, or close any program that has it open"
        ) from error
