"""ONNX, Minari, SuperSuit and Optuna. `make test-examples` installs those, and runs these."""

import os
import runpy
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path

import gymnasium
import numpy as np
import pytest

import skipbo_env

pytestmark = pytest.mark.examples

EXAMPLES = Path(__file__).parents[2] / "train" / "examples"


def library(name):
    if find_spec(name) is None:
        missing = pytest.fail if os.environ.get("CI") == "true" else pytest.skip
        missing(f"{name} is not installed; run make test-examples")
    return import_module(name)


@pytest.fixture
def trained():
    """A model, and positions from its games."""
    from sb3_contrib import MaskablePPO

    from skipbo_train import PPO_DEFAULTS, MovePolicy, make_vec_env

    vec = make_vec_env(200, seed=0)
    return MaskablePPO(MovePolicy, vec, seed=0, **PPO_DEFAULTS).learn(1), vec.batch.observe()


def test_an_exported_move_policy_plays_as_the_model(trained, tmp_path, monkeypatch, capsys):
    library("onnxruntime")
    model, seen = trained
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("sys.argv", ["export_onnx.py", "model.zip"])
    model.save("model.zip")
    script = runpy.run_path(str(EXAMPLES / "export_onnx.py"), run_name="__main__")
    assert "OnnxAgent" in capsys.readouterr().out
    actions, values = script["OnnxAgent"]().session.run(None, {"observations": seen})
    assert np.array_equal(actions, model.predict(seen, deterministic=True)[0])
    expected = model.policy.predict_values(model.policy.obs_to_tensor(seen)[0])
    assert values == pytest.approx(expected.detach().numpy(), abs=1e-5)


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("dynamo", [False, True])
@pytest.mark.parametrize("dtype", ["int8", "float32"])
def test_both_exporters_take_move_policy_with_masks(trained, tmp_path, dynamo, dtype):
    runtime, torch = library("onnxruntime"), library("torch")
    model, seen = trained
    masks = model.env.action_masks()
    masks[range(200), model.predict(seen, deterministic=True)[0]] = masks.sum(axis=1) == 1

    class Masked(torch.nn.Module):
        def __init__(self):
            super().__init__()
            self.policy = model.policy

        def forward(self, seen, masks):
            return self.policy(seen, deterministic=True, action_masks=masks)

    inputs, path = {"seen": seen.astype(dtype), "masks": masks}, str(tmp_path / "policy.onnx")
    blank = tuple(torch.tensor(np.zeros_like(one)) for one in inputs.values())
    torch.onnx.export(Masked().eval(), blank, path, input_names=list(inputs), dynamo=dynamo)
    expected = model.predict(seen, deterministic=True, action_masks=masks)[0]
    assert np.array_equal(runtime.InferenceSession(path).run(None, inputs)[0], expected)


@pytest.mark.filterwarnings("ignore:.*is set to None")
def test_minari_collects_episodes_with_their_infos(tmp_path, monkeypatch):
    monkeypatch.setenv("MINARI_DATASETS_PATH", str(tmp_path))
    gym = gymnasium.make("SkipBo-v0", steady_info=True, stock_size=2)
    collector, wins = library("minari").DataCollector(gym, record_infos=True), []
    for seed in range(4):
        info, over = collector.reset(seed=seed)[1], False
        while not over:
            _, _, over, _, info = collector.step(info["action_mask"].argmax())
        wins.append(info["is_success"])
    dataset = collector.create_dataset("skipbo/first-v0")
    assert [episode.infos["is_success"][-1] for episode in dataset] == wins
    assert np.array_equal(
        dataset.recover_environment().reset(seed=0)[0], dataset[0].observations[0]
    )


def test_supersuit_wraps_the_plain_observation():
    suit, aec = library("supersuit"), skipbo_env.env(mask="info", players=3, stock_size=2)
    aec = suit.normalize_obs_v0(suit.dtype_v0(aec, np.float32))
    aec = suit.clip_reward_v0(suit.agent_indicator_v0(suit.frame_stack_v1(aec, 2)), -0.25, 0.25)
    aec.reset(seed=0)
    paid = []
    for agent in aec.agent_iter():
        seen, reward, terminated, truncated, info = aec.last()
        assert seen in aec.observation_space(agent)
        paid += [reward] * terminated
        aec.step(None if terminated or truncated else info["action_mask"].argmax())
    assert sorted(paid) == [-0.25, -0.25, 0.25]


def test_the_manuals_objective_is_pruned_by_optuna(tmp_path, monkeypatch):
    import skipbo_train

    optuna, page = library("optuna"), (EXAMPLES.parents[1] / "docs/reference.md").read_text("utf-8")
    monkeypatch.chdir(tmp_path)
    settings = {"steps": 1024, "n_envs": 16, "evaluation.every": 512, "evaluation.games": 2}
    names = {"optuna": optuna, "skipbo_train": skipbo_train, "settings": settings}
    exec(page[page.index("def objective") :].partition("```")[0], names)
    study = optuna.create_study(pruner=optuna.pruners.ThresholdPruner(lower=0.99))
    study.optimize(names["objective"], n_trials=1)
    assert study.trials[0].state == optuna.trial.TrialState.PRUNED
    assert list(study.trials[0].intermediate_values) == [512]
    assert skipbo_train.train("runs/0", "runs/0", resume=True).finished
