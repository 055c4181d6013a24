"""MaskablePPO's arguments, from a recipe."""

from dataclasses import dataclass
from typing import Any

from skipbo_train.ppo.buffer import LeanBuffer
from skipbo_train.ppo.settings import Settings

_PASSED_ON = (
    *("n_steps", "batch_size", "n_epochs", "ent_coef", "gamma", "gae_lambda"),
    *("clip_range", "vf_coef", "max_grad_norm", "device"),
)


@dataclass(frozen=True)
class Annealing:
    """A rate that falls in a line to a share of itself.

    SB3 saves a model's schedule. It stores a class by its name, so this one must stay here, but a
    lambda as bytecode, which crashes other versions of Python.
    """

    rate: float
    end: float

    def __call__(self, remaining: float) -> float:
        return self.rate * (self.end + (1 - self.end) * max(remaining, 0))


def ppo_arguments(settings: Settings) -> dict[str, Any]:
    return {
        **{key: getattr(settings, key) for key in _PASSED_ON},
        "learning_rate": Annealing(settings.learning_rate, settings.anneal_to),
    }


PPO_DEFAULTS: dict[str, Any] = {**ppo_arguments(Settings()), "rollout_buffer_class": LeanBuffer}
"""The `quick` recipe's arguments for MaskablePPO. They suit about 512 games at once."""
