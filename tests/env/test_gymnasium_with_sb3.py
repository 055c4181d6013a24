import sys
from functools import partial

import gymnasium
import numpy as np
import pytest
from sb3_contrib import MaskablePPO
from sb3_contrib.common.maskable.callbacks import MaskableEvalCallback
from stable_baselines3.common.env_checker import check_env
from stable_baselines3.common.monitor import Monitor
from stable_baselines3.common.vec_env import DummyVecEnv, SubprocVecEnv, VecNormalize

# The module in the name makes a new process import it, and so register the environment.
make = partial(gymnasium.make, "skipbo_env:SkipBo-v0", stock_size=2)
SMALL = {"n_steps": 64, "batch_size": 64, "n_epochs": 1, "seed": 0}


def test_sb3_accepts_it():
    with pytest.warns(UserWarning, match="The learner forfeits") as caught:
        check_env(make())
    assert len(caught) == 1


def test_maskable_ppo_trains_and_evaluates_with_no_wrapper(tmp_path):
    judged = make(illegal="raise")
    callback = MaskableEvalCallback(Monitor(judged), eval_freq=128, log_path=tmp_path, verbose=0)
    model = MaskablePPO("MlpPolicy", make(illegal="raise"), **SMALL).learn(128, callback=callback)
    assert len(model.ep_success_buffer) == len(model.ep_info_buffer) > 0
    with np.load(tmp_path / "evaluations.npz") as saved:
        assert np.array_equal(saved["successes"], saved["results"] > 0)


def test_maskable_ppo_trains_on_normalised_observations_from_subprocesses():
    method = "fork" if sys.platform == "linux" else None  # a new process would import torch
    vector = VecNormalize(SubprocVecEnv([partial(make, illegal="raise")], method))
    try:
        model = MaskablePPO("MlpPolicy", vector, **SMALL).learn(128)
    finally:
        vector.close()
    assert len(model.ep_success_buffer) > 0
    stored = model.rollout_buffer.observations
    assert (stored != stored.round()).mean() > 0.1


def test_an_episode_that_a_step_limit_ends_counts_as_not_won():
    model = MaskablePPO("MlpPolicy", make(stock_size=30, max_episode_steps=8), **SMALL).learn(64)
    assert list(model.ep_success_buffer) == [False] * 8


def test_new_opponents_pass_through_sb3s_wrappers():
    gym = make(max_episode_steps=8)
    vector = VecNormalize(DummyVecEnv([lambda: Monitor(gym)]))
    vector.env_method("set_wrapper_attr", "opponents", "blocker")
    assert gym.unwrapped.opponents == "blocker"
