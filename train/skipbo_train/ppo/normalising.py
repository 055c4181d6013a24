"""Lets SB3's `VecNormalize` work on our whole-number observations, in training and in play."""

import inspect
from typing import Any

import numpy as np
from gymnasium.spaces import Box, Dict, Space
from stable_baselines3.common.vec_env import VecEnvWrapper, VecNormalize


def widen_space_of_new_wrapper() -> None:
    """If a `VecNormalize` is being made around the caller, give it a space of floats.

    It returns floats but keeps an integer space, and SB3's buffers would cut them to that type.
    An environment is told nothing of its wrappers, so the wrapper is found on the call stack.
    """
    frame = inspect.currentframe()
    while frame is not None and frame.f_code is not VecNormalize.__init__.__code__:
        frame = frame.f_back
    if frame is not None and (given := frame.f_locals)["norm_obs"]:
        wrapper, limit, keys = given["self"], given["clip_obs"], given["norm_obs_keys"]
        wrapper.observation_space = _widened(wrapper.observation_space, limit, keys)


def _widened(space: Space[Any], limit: float, keys: list[str] | None) -> Space[Any]:
    if isinstance(space, Dict):
        chosen = {key: _widened(space[key], limit, None) for key in keys or space}
        return Dict([(key, chosen.get(key, space[key])) for key in space])
    return Box(-limit, limit, space.shape, np.float32) if isinstance(space, Box) else space


def normalisers(env: Any) -> list[VecNormalize]:
    """The wrappers of `env` that normalise its observations, innermost first."""
    found = []
    while isinstance(env, VecEnvWrapper):
        if isinstance(env, VecNormalize) and env.norm_obs:
            found.append(env)
        env = env.venv
    return found[::-1]
