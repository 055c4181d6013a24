"""Training for Skip-Bo. Only the names that need torch import it, when they are first used."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from skipbo_env.base.extras import require
from skipbo_train.run.loop import Interrupted, Progress, Run, train
from skipbo_train.sweeps.sweep import Sweep, sweep

if TYPE_CHECKING:
    from skipbo_train.ppo.defaults import PPO_DEFAULTS
    from skipbo_train.ppo.plane_policy import PlanePolicy
    from skipbo_train.ppo.policy import MovePolicy
    from skipbo_train.ppo.vec_env import make_vec_env

__all__ = [
    "PPO_DEFAULTS",
    "Interrupted",
    "MovePolicy",
    "PlanePolicy",
    "Progress",
    "Run",
    "Sweep",
    "make_vec_env",
    "sweep",
    "train",
]

_NEED_TORCH = {
    "PPO_DEFAULTS": "defaults",
    "MovePolicy": "policy",
    "PlanePolicy": "plane_policy",
    "make_vec_env": "vec_env",
}


def __getattr__(name: str) -> Any:
    if name not in _NEED_TORCH:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    require("train")
    return getattr(import_module(f"{__name__}.ppo.{_NEED_TORCH[name]}"), name)
