"""Keeps kernels compiled between runs. Whatever goes wrong here costs only a compilation.

Numba's own cache misses edits in other files, trusts a damaged file and fails on a full disk.
"""

import hashlib
import itertools
import os
import pickle
import sys
import tempfile
from contextlib import ExitStack, suppress
from functools import cache
from pathlib import Path
from typing import Any

import numba.cpython.hashing  # noqa: F401  compiled code may need the symbols that it defines
import platformdirs
from numba.core.caching import NullCache
from numba.core.runtime import rtsys
from numba.core.serialize import dumps
from numba.core.sigutils import normalize_signature

from skipbo_env._numba.cache_key import Unkeyable, cache_key
from skipbo_env._numba.linking import from_stored, to_stored
from skipbo_env.base.disk import can_write_in, replacing

_PATIENCE = 60  # seconds to wait for another process that compiles the same kernel
_KERNELS_A_LINE = 25  # some seconds' worth
_compilations = itertools.count(1)
_CHECKSUM = hashlib.sha256().digest_size

save_failures: set[str] = set()  # why this process could not keep a kernel


class KernelCache(NullCache):  # type: ignore[misc]
    """One file for each kernel and signature, named by its key."""

    def __init__(self, kernel: Any) -> None:
        self._kernel, self._held = kernel, ExitStack()

    def load_overload(self, sig: Any, target_context: Any) -> Any:
        """The compiled kernel, or None if it falls to this process to compile it."""
        # Numba's own cache loads the whole compiler here, which is a third of a process's start.
        rtsys.initialize(target_context)
        path = self._path(sig, cache_folder())
        # An image's cache may be read-only. What it lacks is then kept in another place.
        found = _read(path, sig, target_context)
        if found := found or _read(self._path(sig, _own_folder()), sig, target_context):
            return found
        _show_progress()
        if path and self._wait_for_others(path):
            return _read(path, sig, target_context)
        return None

    def save_overload(self, sig: Any, compiled: Any) -> None:
        path = self._path(sig, cache_folder())
        if path is None or compiled.library.has_dynamic_globals:  # those are addresses
            return
        content = dumps(to_stored(compiled))
        try:
            with replacing(path) as file:
                file.write(hashlib.sha256(content).digest() + content)
        except OSError as error:
            problem = (
                f"the compiled code can't be kept in {path.parent} ({error.strerror}), so the next "
                "run compiles again; make room there, or set SKIPBO_CACHE_DIR"
            )
            save_failures.add(problem)
            _say_once(f"warning: {problem}")

    def release(self) -> None:
        """Let other processes go on, whether or not the kernel compiled."""
        with suppress(OSError):
            self._held.close()

    def _path(self, sig: Any, folder: Path | None) -> Path | None:
        try:
            key = cache_key(self._kernel, tuple(normalize_signature(sig)[0]))
        except Unkeyable:
            return None
        return folder and folder / f"{key}.kernel"

    def _wait_for_others(self, path: Path) -> bool:
        from filelock import FileLock  # only a compilation needs it

        lock = path.with_suffix(".lock")
        try:
            self._held.enter_context(FileLock(lock, timeout=_PATIENCE))
        except (OSError, NotImplementedError):  # out of patience, or a disk without locks
            return False
        self._held.callback(lock.unlink, missing_ok=True)
        return True


def _read(path: Path | None, sig: Any, target_context: Any) -> Any:
    if path is None:
        return None
    with suppress(Exception):
        content = path.read_bytes()
        if hashlib.sha256(content[_CHECKSUM:]).digest() == content[:_CHECKSUM]:
            found = from_stored(target_context, *pickle.loads(content[_CHECKSUM:]))
            if tuple(found.signature.args) == tuple(normalize_signature(sig)[0]):
                return found
    return None


@cache
def cache_folder() -> Path | None:
    """The first folder that we can write to. With none, each process compiles for itself."""
    user = os.getuid() if hasattr(os, "getuid") else None
    if _usable(_own_folder(), 0o755):  # an image is often run by another user than built it
        return _own_folder()
    with suppress(OSError):
        shared = Path(tempfile.gettempdir(), f"skipbo-cache-{user}")
        # The cache holds code: in a shared place, trust only a folder of our own.
        if _usable(shared, 0o700) and user in (None, shared.lstat().st_uid):
            return shared
    return None


def _own_folder() -> Path:
    chosen = os.environ.get("SKIPBO_CACHE_DIR") or os.environ.get("NUMBA_CACHE_DIR")
    return Path(chosen or platformdirs.user_cache_dir("skipbo"))


def _usable(folder: Path, mode: int) -> bool:
    with suppress(OSError):
        folder.mkdir(mode=mode, parents=True, exist_ok=True)
    return can_write_in(folder)


def _show_progress() -> None:
    _say_once("Compiling Skip-Bo for this machine, once (up to a minute)...")
    if (count := next(_compilations)) % _KERNELS_A_LINE == 0:
        _say_once(f"Still compiling: {count} kernels so far")


@cache
def _say_once(text: str) -> None:
    with suppress(OSError):
        print(text, file=sys.stderr)
