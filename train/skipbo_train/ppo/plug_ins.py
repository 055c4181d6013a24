"""Turns a recipe's names for the observation, the reward and the policy into the things."""

import inspect
from typing import Any

from gymnasium.spaces import Dict, Discrete, Space
from sb3_contrib.common.maskable.policies import (
    MaskableActorCriticPolicy,
    MaskableMultiInputActorCriticPolicy,
)

from skipbo_env import Observation, SkipBoError
from skipbo_env.kernels.actions import ACTIONS
from skipbo_train.ppo.defaults import Annealing
from skipbo_train.ppo.plane_policy import PlanePolicy
from skipbo_train.ppo.policy import MovePolicy
from skipbo_train.ppo.process import as_found
from skipbo_train.ppo.settings import Settings
from skipbo_train.ppo.vec_env import Reward
from skipbo_train.run.own_code import OwnCode


def observation(name: str, code: OwnCode) -> str | Observation:
    if ":" not in name:
        return name
    found = code.find("observation", name)
    if not isinstance(found, Observation):
        raise SkipBoError(f"{name} is not an observation; name an Observation(function, space)")
    return found


def reward(name: str, code: OwnCode) -> str | Reward:
    if ":" not in name:
        return name
    found: Reward = code.find("reward", name)
    try:
        inspect.signature(found).bind("before", "after")
    except (TypeError, ValueError):
        raise SkipBoError(f"{name} is not a reward; name a function (before, after)") from None
    return found


def policy(
    settings: Settings, space: Space[Any], code: OwnCode
) -> tuple[type[Any], dict[str, Any]]:
    """The policy's class, and its arguments."""
    found: Any = {"move": MovePolicy, "plane": PlanePolicy}.get(settings.policy)
    if settings.policy == "mlp":
        nested = isinstance(space, Dict)
        found = MaskableMultiInputActorCriticPolicy if nested else MaskableActorCriticPolicy
    elif found is None:
        found = code.find("policy", settings.policy)
    if not (isinstance(found, type) and issubclass(found, MaskableActorCriticPolicy)):
        raise SkipBoError(
            f"{settings.policy} is not a policy; subclass MovePolicy or MaskableActorCriticPolicy"
        )
    arguments = dict(settings.policy_kwargs)
    signature = inspect.signature(found)
    # A class that doesn't name net_arch may well pass its own to its parent.
    if "net_arch" in signature.parameters:
        arguments.setdefault("net_arch", {"pi": settings.actor, "vf": settings.critic})
    return found, arguments


def blank_policy(
    kind: type[MaskableActorCriticPolicy], space: Space[Any], arguments: dict[str, Any]
) -> MaskableActorCriticPolicy:
    """A policy to put trained weights in. Making it leaves the caller's generators alone."""
    with as_found():
        return kind(space, Discrete(ACTIONS), Annealing(0.0, 0.0), **arguments)
