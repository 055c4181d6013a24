"""Tells when Numba is at work, so that an agent's clock can leave that time out."""

from collections.abc import Callable

from numba.core import event


def on_compiling(start: Callable[[], None], end: Callable[[], None]) -> None:
    """Call these around each spell of compiling, or of loading from the cache, from now on."""
    event.register("numba:compiler_lock", _Outermost(start, end))


class _Outermost(event.Listener):  # type: ignore[misc]
    """A kernel's callees compile within its own spell."""

    def __init__(self, start: Callable[[], None], end: Callable[[], None]) -> None:
        self._start, self._end, self._depth = start, end, 0

    def on_start(self, _: object) -> None:
        self._depth += 1
        if self._depth == 1:
            self._start()

    def on_end(self, _: object) -> None:
        self._depth -= 1
        if self._depth == 0:
            self._end()
