"""The time that moves take, without what Numba spends on compiling and loading kernels."""

import time

from skipbo_env.kernels.jit import on_compiling


class _Clock:
    def __init__(self) -> None:
        self._lost = self._stopped_at = 0.0
        on_compiling(self._stop, self._go_on)

    def __call__(self) -> float:
        return time.perf_counter() - self._lost

    def _stop(self) -> None:
        self._stopped_at = self()

    def _go_on(self) -> None:
        self._lost = time.perf_counter() - self._stopped_at


clock = _Clock()
