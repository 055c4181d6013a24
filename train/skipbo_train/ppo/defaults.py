"""MaskablePPO's arguments, from a recipe."""

from typing import Any

from skipbo_train.ppo.buffer import LeanBuffer
from skipbo_train.ppo.settings import Settings

_PASSED_ON = (
    *("n_steps", "batch_size", "n_epochs", "ent_coef", "gamma", "gae_lambda"),
    *("clip_range", "vf_coef", "max_grad_norm", "device"),
)


def ppo_arguments(settings: Settings) -> dict[str, Any]:
    rate, end = settings.learning_rate, settings.anneal_to
    return {
        **{key: getattr(settings, key) for key in _PASSED_ON},
        "learning_rate": lambda remaining: rate * (end + (1 - end) * max(remaining, 0)),
    }


PPO_DEFAULTS: dict[str, Any] = {**ppo_arguments(Settings()), "rollout_buffer_class": LeanBuffer}
"""The `quick` recipe's arguments for MaskablePPO. They suit about 512 games at once."""
