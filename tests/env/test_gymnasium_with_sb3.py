from functools import partial

import gymnasium
import numpy as np
import pytest
from sb3_contrib import MaskablePPO
from sb3_contrib.common.maskable.callbacks import MaskableEvalCallback
from stable_baselines3.common.env_checker import check_env
from stable_baselines3.common.monitor import Monitor
from stable_baselines3.common.vec_env import SubprocVecEnv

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


def test_maskable_ppo_trains_in_subprocesses():
    vector = SubprocVecEnv([partial(make, illegal="raise")])
    try:
        assert len(MaskablePPO("MlpPolicy", vector, **SMALL).learn(128).ep_success_buffer) > 0
    finally:
        vector.close()
