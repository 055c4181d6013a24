"""Seeds those of Python, NumPy and torch, so that an agent that uses them is alike anywhere."""

import random
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from importlib.machinery import ModuleSpec, PathFinder
from typing import Any

import numpy as np

# Fixed, so that an agent with random weights is one agent in value training and in the arena.
LOAD_SEED = 0


def seed_global_generators(seed: int) -> None:
    random.seed(seed)
    np.random.seed(seed)
    if "torch" in sys.modules:
        sys.modules["torch"].default_generator.manual_seed(seed)


@contextmanager
def seeded(seed: int | None) -> Iterator[None]:
    """Torch is seeded too if the block is the first to import it. None seeds nothing."""
    if seed is None:
        yield
        return
    seed_global_generators(seed)
    sys.meta_path.insert(0, finder := _SeedsTorch(seed))
    try:
        yield
    finally:
        sys.meta_path.remove(finder)


class _SeedsTorch:
    """Importing it beforehand would cost every agent seconds, and most never use it."""

    def __init__(self, seed: int) -> None:
        self.seed = seed

    def find_spec(self, name: str, path: object, target: object = None) -> ModuleSpec | None:
        spec = PathFinder.find_spec(name) if name == "torch" else None
        loader: Any = spec and spec.loader
        if loader is None:
            return None
        run = loader.exec_module

        def run_and_seed(torch: Any) -> None:
            run(torch)
            torch.default_generator.manual_seed(self.seed)

        loader.exec_module = run_and_seed
        return spec


@contextmanager
def global_generators_kept() -> Iterator[None]:
    torch = sys.modules.get("torch")
    python, numpy, tensor = (
        random.getstate(),
        np.random.get_state(legacy=False),
        torch and torch.get_rng_state(),
    )
    try:
        yield
    finally:
        random.setstate(python)
        np.random.set_state(numpy)
        if torch:
            torch.set_rng_state(tensor)
