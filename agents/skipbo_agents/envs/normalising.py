"""Lets Stable-Baselines3's `VecNormalize` work on whole-number observations.

It returns floats but keeps an integer space, and SB3's buffers would cut them to that type. An
environment is told nothing of its wrappers, except that each asks for its `render_mode` as it is
made. So the environment then looks for the wrapper on the call stack, and corrects its space.
"""

import inspect
import sys
from typing import Any

import numpy as np
from gymnasium.spaces import Box, Dict, Space


def widen_space_of_new_wrapper() -> None:
    """If a `VecNormalize` is being made around the caller, give it a space of floats."""
    module = sys.modules.get("stable_baselines3.common.vec_env.vec_normalize")
    frame = inspect.currentframe()
    while module is not None and frame is not None:
        if frame.f_code is module.VecNormalize.__init__.__code__ and frame.f_locals["norm_obs"]:
            given = frame.f_locals
            wrapper, limit, keys = given["self"], given["clip_obs"], given["norm_obs_keys"]
            wrapper.observation_space = _widened(wrapper.observation_space, limit, keys)
        frame = frame.f_back


def _widened(space: Space[Any], limit: float, keys: list[str] | None) -> Space[Any]:
    if isinstance(space, Dict):
        chosen = {key: _widened(space[key], limit, None) for key in keys or space}
        return Dict([(key, chosen.get(key, space[key])) for key in space])
    if isinstance(space, Box) and not np.issubdtype(space.dtype, np.floating):
        return Box(-limit, limit, space.shape, np.float32)
    return space
