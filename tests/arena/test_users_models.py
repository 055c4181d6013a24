"""A MaskablePPO model that a user made with their own script."""

import gymnasium
import pytest
from sb3_contrib import MaskablePPO

from skipbo_agents import evaluate
from skipbo_env import Rules, SkipBoError

RULES = Rules(stock_size=3)


def test_a_live_model_and_its_zip_play_the_same_games(tmp_path):
    env = gymnasium.make("SkipBo-v0", stock_size=3)
    model = MaskablePPO("MlpPolicy", env, n_steps=32, batch_size=32, n_epochs=1, seed=0).learn(32)
    model.save(tmp_path / "model")

    def run(agent, **options):
        return evaluate({"model": agent, "random": "random"}, 20, rules=RULES, **options)

    live = run(model, out=tmp_path / "out")
    assert live.agents[0].forfeits == 0
    assert run(tmp_path / "model.zip") == live == run(model, out=tmp_path / "out", resume=True)
    model.learn(32)
    with pytest.raises(SkipBoError, match="model has changed"):
        run(model, out=tmp_path / "out", resume=True)
