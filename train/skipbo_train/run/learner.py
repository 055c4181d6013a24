"""What a run asks of an algorithm.

A recipe's `algorithm` names a module in ALGORITHMS. That module has a `Settings`, which subclasses
`Recipe` with its own keys, and a `Learner` class, made as `Learner(settings, scheduler=None)`.
`scheduler` is the address of a Dask scheduler; a learner that can't use one raises a SkipBoError.
"""

from collections.abc import Mapping
from typing import Any, Protocol

from skipbo_agents.weights import Tensors

ALGORITHMS = {"ppo": "skipbo_train.ppo", "value": "skipbo_train.value"}

Checkpoint = tuple[Tensors, dict[str, Any]]  # arrays by name, and anything that JSON holds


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
        """The agent, for `skipbo_agents.weights.load_agent`. The metadata names its `kind`."""

    def close(self) -> None:
        """Release threads and connections."""
