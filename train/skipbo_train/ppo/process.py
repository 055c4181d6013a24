"""The process-wide state that SB3 and torch work with. A run borrows it, and puts it back."""

import threading
import warnings
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

import torch
from stable_baselines3.common.utils import get_device
from threadpoolctl import ThreadpoolController

from skipbo_agents.arena.play.global_generators import (
    global_generators_kept,
    seed_global_generators,
)
from skipbo_env import SkipBoError
from skipbo_env.base.errors import shorten

_BORROWED = threading.RLock()  # runs in several threads take turns, so that each keeps its seeds


@contextmanager
def as_found(device_type: str = "cpu") -> Iterator[None]:
    """Put back the global generators, and those of this type of device."""
    with _BORROWED, global_generators_kept(), ExitStack() as undo:
        if device_type != "cpu":
            module = getattr(torch, device_type)
            for number in range(module.device_count()):
                undo.callback(module.set_rng_state, module.get_rng_state(number), number)
        yield


class Process:
    """How a run wants the process set up while it works."""

    def __init__(self, device: str, threads: int) -> None:
        _check_device(device)
        self._device_type, self._threads = get_device(device).type, threads
        self._blas = ThreadpoolController().select(user_api="blas")

    @contextmanager
    def borrowed(self) -> Iterator[None]:
        with as_found(self._device_type), torch.enable_grad(), ExitStack() as undo:
            undo.callback(torch.set_num_threads, torch.get_num_threads())
            torch.set_num_threads(self._threads)
            # The opponents' products are too small to share out, and would fight torch for cores.
            undo.enter_context(self._blas.limit(limits=1))
            yield

    def seed(self, seed: int) -> None:
        """Within `borrowed`. `torch.manual_seed` would also reseed GPUs that the run leaves be."""
        seed_global_generators(seed)
        if self._device_type != "cpu":
            module = getattr(torch, self._device_type)
            getattr(module, "manual_seed_all", module.manual_seed)(seed)


def _check_device(name: str) -> None:
    """SB3 would fall back to the CPU without a word."""
    try:
        with warnings.catch_warnings(action="ignore"):
            torch.zeros(1, device="cpu" if name == "auto" else name).cpu()
    except (RuntimeError, AssertionError, ImportError) as error:
        cause = str(error).partition("\n")[0][:150]
        raise SkipBoError(
            f"torch can't use the device {shorten(name)} ({cause}); use cpu"
        ) from None
