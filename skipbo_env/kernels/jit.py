"""The decorators that compile kernels, and the cache that keeps them compiled."""

import hashlib
import os
import re
import sys
import tempfile
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
import platformdirs
from numba.core import event
from numba.core.registry import CPUDispatcher

F = TypeVar("F", bound=Callable[..., Any])

_IMPORT = re.compile(rb"^from (skipbo_[\w.]+) import (\([^)]*\)|.*)", re.MULTILINE)
_OPTIONS = {"nopython": True, "nogil": True, "error_model": "numpy", "boundscheck": None}


class _Kernel(CPUDispatcher):  # type: ignore[misc]
    def get_call_template(self, args: Any, kws: Any) -> Any:
        """Take every signed integer as int64, or each constant and width would compile anew."""
        wide = [numba.int64 if getattr(arg, "signed", False) else arg for arg in args]
        return super().get_call_template(tuple(map(numba.types.unliteral, wide)), kws)


class _InlineKernel(_Kernel):
    def __call__(self, *args: Any) -> None:
        raise TypeError(f"{self.__name__} can be called only from another kernel")


def kernel(function: F) -> F:
    """Compile a function that neither makes nor returns an array.

    It then needs no reference counts, whose atomic updates would cost more than the rules do.
    """
    return _compile(function, _nrt=False)


def inline_kernel(function: F) -> F:
    """A small kernel for other kernels only. With no entry from Python it compiles faster."""
    options = {"no_cpython_wrapper": True, "no_cfunc_wrapper": True, "forceinline": True}
    return cast(F, _InlineKernel(function, targetoptions={**_OPTIONS, "_nrt": False, **options}))


def spliced_kernel(function: F) -> F:
    """A part of a larger kernel, which is compiled only as that part.

    Numba optimises a kernel anew in each one above it, so a deep chain of large ones is slow.
    """
    return cast(F, _InlineKernel(function, targetoptions={**_OPTIONS, "inline": "always"}))


def allocating_kernel(function: F) -> F:
    """Compile a function that makes arrays."""
    return _compile(function, _nrt=True)


def _compile(function: F, **options: Any) -> F:
    dispatcher = _Kernel(function, targetoptions={**_OPTIONS, **options})
    folder = _cache_folder(function.__module__)
    if folder is not None:
        # Numba reads this setting once for each function, here.
        users_folder, numba.config.CACHE_DIR = numba.config.CACHE_DIR, str(folder)
        try:
            dispatcher.enable_caching()
        finally:
            numba.config.CACHE_DIR = users_folder
    return cast(F, dispatcher)


@cache
def _cache_folder(module: str) -> Path | None:
    """Numba misses edits to a kernel in another file, so key the folder by all the sources."""
    root = _cache_root()
    if root is None or not _source(module):
        return None
    digest = hashlib.sha256(f"{numba.__version__} {numba.config.BOUNDSCHECK}".encode())
    for name in sorted(_with_imports(module, set())):
        digest.update(_source(name))
    return root / digest.hexdigest()[:16]


def _with_imports(module: str, found: set[str]) -> set[str]:
    if module not in found and _source(module):
        found.add(module)
        for parent, names in _IMPORT.findall(_source(module)):
            _with_imports(parent.decode(), found)
            for name in re.findall(rb"\w+", names):
                _with_imports(f"{parent.decode()}.{name.decode()}", found)
    return found


@cache
def _source(module: str) -> bytes:
    """A module's source, or nothing for a package or a name that is no module."""
    package, *path = module.split(".")
    folders = getattr(sys.modules.get(package), "__path__", None)
    if not folders or not path:
        return b""
    try:
        return Path(folders[0], *path).with_suffix(".py").read_bytes()
    except OSError:
        return b""


@cache
def _cache_root() -> Path | None:
    """The first folder that we can write to. With none, each process compiles for itself."""
    user = os.getuid() if hasattr(os, "getuid") else None
    shared = Path(tempfile.gettempdir(), f"skipbo-cache-{user}")
    chosen = os.environ.get("SKIPBO_CACHE_DIR") or os.environ.get("NUMBA_CACHE_DIR")
    for folder in (Path(chosen or platformdirs.user_cache_dir("skipbo")), shared):
        try:
            folder.mkdir(mode=0o700, parents=True, exist_ok=True)
            tempfile.TemporaryFile(dir=folder).close()
            # The cache holds code: in a shared place, trust only a folder of our own.
            if folder is not shared or user in (None, folder.lstat().st_uid):
                return folder
        except OSError:
            continue
    return None


class _CompileNotice(event.Listener):  # type: ignore[misc]
    """Says once why the program pauses. Numba sends this event only on a cache miss."""

    said = False

    def on_start(self, compiling: Any) -> None:
        if not self.said and isinstance(compiling.data["dispatcher"], _Kernel):
            self.said = True
            print("Compiling Skip-Bo for this machine, once (up to a minute)...", file=sys.stderr)

    def on_end(self, compiling: Any) -> None:
        pass


event.register("numba:compile", _CompileNotice())
