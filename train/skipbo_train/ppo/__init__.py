"""The `ppo` algorithm: sb3-contrib's MaskablePPO on our batch. Its settings need no torch."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from skipbo_env.extras import require
from skipbo_train.ppo.settings import Settings

if TYPE_CHECKING:
    from skipbo_train.ppo.learner import Learner

__all__ = ["Learner", "Settings"]


def __getattr__(name: str) -> Any:
    if name != "Learner":
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    require("train")
    return import_module(f"{__name__}.learner").Learner
