"""An agent's own seed, which each thread may set for itself, and seeds made from others."""

import threading
from typing import Any

import numpy as np

from skipbo_env import View
from skipbo_env.base.checks import seed_or_random
from skipbo_env.kernel_access import states_of
from skipbo_env.kernels.generator import Word, derive
from skipbo_env.kernels.jit import kernel
from skipbo_env.kernels.plans import decision_seed
from skipbo_env.kernels.state import Array, States


class Seed:
    """A thread that has called `reset` keeps its own seed. Any other follows the latest reset."""

    def __init__(self, seed: int = 0) -> None:
        self._latest = [np.uint64(seed)]  # a new list at each reset, so that followers notice
        self._thread = threading.local()

    def reset(self, seed: int | None) -> None:
        word = np.uint64(seed_or_random(seed))
        self._latest = [word]
        self._thread.follows, self._thread.word = None, word

    @property
    def word(self) -> Word:
        thread, latest = self._thread, self._latest
        follows = getattr(thread, "follows", ())
        if follows is not None and follows is not latest:
            thread.follows, thread.word = latest, latest[0]
        return thread.word

    def for_decision(self, view: View) -> Word:
        """The same seed and moment of the game give the same word."""
        return np.uint64(_decision_seed(states_of(view), self.word))

    def draw(self, count: int) -> Array:
        """So many new seeds, which differ from call to call."""
        seeds = np.empty(count + 1, np.uint64)
        _spread(self.word, seeds)
        self._thread.word = seeds[count]
        return seeds[:count]

    def __reduce__(self) -> tuple[Any, ...]:
        return Seed, (int(self.word),)


def derived_seed(*keys: int) -> int:
    """A seed of 32 bits, which every generator accepts, unrelated to that of other keys."""
    return int(np.random.SeedSequence(keys[0], spawn_key=keys[1:]).generate_state(1)[0])


@kernel
def _decision_seed(view: States, seed: Word) -> Word:
    return decision_seed(view[0], seed)


@kernel
def _spread(seed: Word, seeds: Array) -> None:
    for i in range(len(seeds)):
        seeds[i] = derive(seed, i)
