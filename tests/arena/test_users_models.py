"""A MaskablePPO model that a user made with their own script."""

import gymnasium
import pytest
from sb3_contrib import MaskablePPO

from skipbo_agents import as_agent, evaluate, tournament
from skipbo_env import Rules, SkipBoError, read_records

pytestmark = pytest.mark.usefixtures("few_pictures")

RULES = Rules(stock_size=3)


@pytest.fixture
def model():
    env = gymnasium.make("SkipBo-v0", stock_size=3)
    return MaskablePPO("MlpPolicy", env, n_steps=32, batch_size=32, n_epochs=1, seed=0).learn(32)


def test_its_zip_plays_in_the_arena_as_the_live_model_would(model, tmp_path):
    model.save(tmp_path / "model")
    tournament({"model": tmp_path / "model.zip"}, 4, 0, RULES, out=tmp_path / "out", records=True)
    live, records = as_agent(model), list(read_records(tmp_path / "out/pairings/1/records.jsonl"))
    assert [record.forfeit for record in records] == [None] * 4
    for record in records:
        game, seat = record.start(), record.players.index("model")
        for action in record.actions:
            assert game.current_player != seat or live.act(game.view(seat)) == action
            game.step(action)


def test_a_live_model_resumes_until_it_has_learned_more(model, tmp_path):
    def run():
        return evaluate({"model": model, "b": "random"}, 20, 0, RULES, out=tmp_path, resume=True)

    first = run()
    assert (first.agents[0].forfeits, run()) == (0, first)
    model.learn(32)
    with pytest.raises(SkipBoError, match="model has changed"):
        run()
