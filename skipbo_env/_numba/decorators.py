"""The decorators that compile kernels."""

from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any, TypeVar, cast

import numba
from numba.core.compiler_lock import global_compiler_lock
from numba.core.registry import CPUDispatcher

from skipbo_env._numba.cache import KernelCache
from skipbo_env._numba.linking import KernelCompiler

F = TypeVar("F", bound=Callable[..., Any])

_OPTIONS = {"nopython": True, "nogil": True, "error_model": "numpy", "boundscheck": None}
_closures: Counter[tuple[str, str]] = Counter()


class _Kernel(CPUDispatcher):  # type: ignore[misc]
    def __init__(self, function: Any, **settings: Any) -> None:
        # Machine code is linked by name. Numba tells namesakes apart only within one process, so
        # two from one factory that were cached by different processes would stand for each other.
        if "<locals>" in function.__qualname__:
            name = function.__module__, function.__qualname__
            _closures[name] += 1
            function.__qualname__ += f"_{_closures[name]}"
        super().__init__(function, pipeline_class=KernelCompiler, **settings)

    def get_call_template(self, args: Any, kws: Any) -> Any:
        """Take every signed integer as int64, or each constant and width would compile anew."""
        wide = [numba.int64 if getattr(arg, "signed", False) else arg for arg in args]
        return super().get_call_template(tuple(map(numba.types.unliteral, wide)), kws)


class _CachedKernel(_Kernel):
    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self._cache = KernelCache(self)

    def compile(self, sig: Any) -> Any:
        with global_compiler_lock, _jit_enabled():
            try:
                return super().compile(sig)
            finally:
                self._cache.release()


@contextmanager
def _jit_enabled() -> Iterator[None]:
    """NUMBA_DISABLE_JIT is for the user's own functions. Kernels can't run as plain Python."""
    setting, numba.config.DISABLE_JIT = numba.config.DISABLE_JIT, 0
    try:
        yield
    finally:
        numba.config.DISABLE_JIT = setting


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
    """A part of a larger kernel, which is compiled only as that part. It may make arrays."""
    return cast(F, _InlineKernel(function, targetoptions={**_OPTIONS, "inline": "always"}))


def allocating_kernel(function: F) -> F:
    """Compile a function that makes arrays."""
    return _compile(function, _nrt=True)


def _compile(function: F, **options: Any) -> F:
    options["forceinline"] = False  # or it would be as in whichever kernel calls this one first
    return cast(F, _CachedKernel(function, targetoptions={**_OPTIONS, **options}))
