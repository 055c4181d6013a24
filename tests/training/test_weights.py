import json

import numpy as np
import pytest
import torch
from fuzzing import damaged_bytes
from helpers import SAMPLES
from hypothesis import given, settings
from hypothesis import strategies as st
from safetensors.numpy import save_file
from training_helpers import ROOT, TINY

import skipbo_agents
from skipbo_agents.weights import read_weights, write_weights
from skipbo_env import Game, Rules, SkipBoError
from skipbo_train import make_vec_env, train
from skipbo_train.ppo import Settings
from skipbo_train.ppo.agents import make_agent
from skipbo_train.run.own_code import OwnCode

SHIPPED = ROOT / "agents" / "skipbo_agents" / "trained" / "ppo.safetensors"
SAMPLE = SAMPLES / "run_v1" / "best.safetensors"
VIEW = Game(seed=0).view(0)


def assert_plays_as_torch(path, **table):
    tensors, metadata = read_weights(path)
    agent = skipbo_agents.load(path)
    policy = make_agent(Settings(**metadata["recipe"]), tensors, code=OwnCode({}))
    assert not isinstance(agent, torch.nn.Module)
    vec = make_vec_env(32, seed=0, observation=agent.observation, dtype="int8", **table)
    seen = vec.reset()
    for _ in range(60):
        actions = agent.act_batch(seen, masks := vec.action_masks())
        assert actions.tolist() == policy.act_batch(seen, masks).tolist()
        assert agent.act(vec.get_attr("game", 0)[0].view(vec.get_attr("seat")[0])) == actions[0]
        seen = vec.step(actions)[0]


@pytest.mark.parametrize("table", [{}, {"players": 6, "partners": True}])
def test_ppo_picks_the_same_moves_as_its_torch_policy(table):
    assert_plays_as_torch(SHIPPED, **table)


def test_so_does_a_flat_network(tmp_path):
    assert_plays_as_torch(train("baseline", tmp_path, TINY).folder / "best.safetensors")


def test_ppo_is_small_and_says_how_it_was_made():
    metadata = read_weights(SHIPPED)[1]
    assert SHIPPED.stat().st_size < 2_000_000
    assert metadata["encoding_version"] == 1
    assert len(Settings(**metadata["recipe"]).all_rules()) > 1


@pytest.mark.parametrize(("players", "least"), [(2, 0.8), (3, 0.55), (4, 0.3)])
def test_ppo_wins_more_than_its_share_against_greedy(players, least):
    result = skipbo_agents.evaluate(["ppo", "greedy"], games=120, seed=1, rules=Rules(players))
    assert result.agents[0].score > least


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda tensors, about: about.update(encoding_version=2), "version 2 of the encoding"),
        (lambda tensors, about: about.update(kind="checkpoint"), "give the run's folder"),
        (lambda tensors, about: about.pop("kind"), "unknown kind"),
        (lambda tensors, about: tensors.pop("actor.0.bias"), "actor.0.bias"),
        (lambda tensors, about: tensors.update(scale=np.full(64, np.nan)), "not finite"),
        (lambda tensors, about: tensors.update(scale=np.full(64, 1e300)), "floats below"),
        (lambda tensors, about: tensors.update(scale=np.ones(64, int)), "floats below"),
    ],
)
def test_mismatched_weights_get_a_clear_error(tmp_path, change, message):
    tensors, metadata = read_weights(SAMPLE)
    change(tensors, metadata)
    write_weights(tmp_path / "w.safetensors", tensors, metadata)
    with pytest.raises(SkipBoError, match=rf"w\.safetensors.*{message}"):
        skipbo_agents.load(tmp_path / "w.safetensors")


def test_foreign_newer_and_changed_files_are_told_apart(tmp_path):
    path = tmp_path / "w.safetensors"
    save_file({"a": np.ones(1)}, path)
    with pytest.raises(SkipBoError, match="not written by skipbo"):
        skipbo_agents.load(path)
    save_file({"a": np.ones(1)}, path, {"skipbo": json.dumps({"format": 2})})
    with pytest.raises(SkipBoError, match="upgrade skipbo"):
        skipbo_agents.load(path)
    data = bytearray(SAMPLE.read_bytes())
    data[-5] ^= 1
    path.write_bytes(data)
    with pytest.raises(SkipBoError, match="is damaged"):
        skipbo_agents.load(path)


def plays_or_is_refused(path):
    try:
        action = skipbo_agents.load(path).act(VIEW)
    except SkipBoError:
        return True
    return action in VIEW.legal_actions


@settings(max_examples=60)
@given(data=st.data())
def test_damaged_bytes_raise_only_our_errors(tmp_path, data):
    (tmp_path / "w.safetensors").write_bytes(data.draw(damaged_bytes([SAMPLE.read_bytes()])))
    assert plays_or_is_refused(tmp_path / "w.safetensors")
