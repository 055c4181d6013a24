"""What a run asks of an algorithm. A new one is a module, and its line in ALGORITHMS.

The module has:
- `Settings`, which subclasses `Recipe` with the algorithm's own keys.
- `Learner`, made as `Learner(settings, scheduler=None)`. `scheduler` is the address of a Dask
  scheduler; a learner that can't use one raises a SkipBoError.
- `make_agent(settings, tensors, **arguments)`, which plays what `Learner.weights` gave. It is not
  needed if their metadata names a `kind` that `skipbo_agents` plays by itself.

A learner that seeds global generators, or sets threads, adds `working()`: a context manager that
puts them back. The run holds it around each update and its evaluation.
"""

from collections.abc import Mapping
from importlib import import_module
from types import ModuleType
from typing import Any, Protocol

from skipbo_agents.weights import Tensors

ALGORITHMS = {"ppo": "skipbo_train.ppo", "value": "skipbo_train.value"}
OWN_KIND = "torch_policy"  # the kind of weights that their algorithm's `make_agent` plays

Checkpoint = tuple[Tensors, dict[str, Any]]  # arrays by name, and anything that JSON holds


def algorithm(name: str) -> ModuleType:
    return import_module(ALGORITHMS[name])


class Learner(Protocol):
    """All that it does must follow from its settings and its state, never from the clock."""

    @property
    def steps(self) -> int:
        """How much of `settings.steps` is done, in the algorithm's own unit."""

    def update(self) -> Mapping[str, float]:
        """Learn for a second or so, and return the metrics to log. A run stops only in between."""

    def state(self) -> Checkpoint:
        """All that `restore` needs to go on as if there had been no break."""

    def restore(self, state: Checkpoint) -> None:
        """Called on a new learner, before its first update."""

    def weights(self) -> Checkpoint:
        """The agent's tensors, and metadata for its file."""

    def close(self) -> None:
        """Release threads and connections."""
