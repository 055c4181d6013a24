"""Keeps two runs from writing in one folder."""

import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from filelock import FileLock, Timeout

from skipbo_env import FileError

LOCK = ".lock"


@contextmanager
def locked(folder: Path) -> Iterator[None]:
    """The system drops the lock when the process ends, however that happens.

    A folder that is made here, and gets nothing else, goes again.
    """
    is_new, lock = not os.path.exists(folder), FileLock(folder / LOCK)
    try:
        folder.mkdir(parents=True, exist_ok=True)
        lock.acquire(timeout=0)
    except Timeout:
        raise FileError(
            f"another run is using {folder}; stop it, or choose another folder"
        ) from None
    except OSError as error:
        raise FileError(
            f"{folder} can't be written: {error.strerror}; choose another folder"
        ) from None
    try:
        yield
    finally:
        lock.release()
        with suppress(OSError):
            if is_new and set(os.listdir(folder)) <= {LOCK}:
                (folder / LOCK).unlink(missing_ok=True)
                folder.rmdir()
