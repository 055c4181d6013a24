"""The `ppo` algorithm: sb3-contrib's MaskablePPO on our batch. Its settings need no torch."""

from importlib import import_module
from typing import Any

from skipbo_env.base.extras import require
from skipbo_train.ppo.settings import Settings as Settings

_NEED_TORCH = {"Learner": "learner", "make_agent": "agents"}


def __getattr__(name: str) -> Any:
    if name not in _NEED_TORCH:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    require("train")
    return getattr(import_module(f"{__name__}.{_NEED_TORCH[name]}"), name)
