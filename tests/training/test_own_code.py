"""A run knows the code that it trained with, after an edit and after a move."""

import json
import shutil
import sys
from pathlib import Path

import pytest
from training_helpers import ROLLOUT, TINY, weights_in

import skipbo_agents
from skipbo_agents.weights import read_weights, write_weights
from skipbo_env import Game, SkipBoError
from skipbo_train import sweep, train

MINE = """
from gymnasium.spaces import Box
from skipbo_env import Observation

SIGN = 1
heights = Observation(lambda view: [SIGN * (h + 9) for h in view.build_heights], Box(-99, 99, (4,)))


def gain(before, after):
    return before.stock_sizes[before.seat] - after.stock_sizes[after.seat]
"""
RECIPE = """
observation = "code/mine.py:heights"
reward = "code/mine.py:gain"
policy = "mlp"
opponents = ["current", "greedy"]
"""
SHORT = {**TINY, "steps": 2 * ROLLOUT, "evaluation.games": 2}


def write_project(folder):
    (folder / "code").mkdir(parents=True)
    (folder / "code/mine.py").write_text(MINE)
    (folder / "mine.toml").write_text(RECIPE)
    return folder


def edit(project):
    (project / "code/mine.py").write_text(MINE.replace("SIGN = 1", "SIGN = -1"))


def games_of(run):
    agent, game, actions = skipbo_agents.load(run), Game(seed=0), []
    for _ in range(40):
        actions.append(agent.act(game.view(game.current_player)))
        game.step(actions[-1])
    return actions


def as_in_a_new_process():
    sys.modules["skipbo_train.run.own_code"]._found.clear()


@pytest.fixture
def project(tmp_path):
    """With a run that has made half its steps."""
    folder = write_project(tmp_path / "project")
    train(folder / "mine.toml", folder / "runs/a", SHORT, lambda progress: False)
    as_in_a_new_process()
    return folder


@pytest.fixture(scope="module")
def unbroken(tmp_path_factory):
    folder = write_project(tmp_path_factory.mktemp("project"))
    return weights_in(train(folder / "mine.toml", folder / "run", SHORT).folder)


def test_after_an_edit_a_run_plays_as_it_did_and_does_not_resume(project):
    run = project / "runs/a"
    before = games_of(run)
    edit(project)
    as_in_a_new_process()
    assert games_of(run) == before
    with pytest.raises(SkipBoError, match=r"mine\.py has changed.*put it back from .*trained_with"):
        train(project / "mine.toml", run, resume=True)
    shutil.rmtree(run / "trained_with")
    as_in_a_new_process()
    with pytest.raises(SkipBoError, match=r"mine\.py has changed"):
        skipbo_agents.load(run)


def test_an_edit_to_a_module_that_the_plug_in_imports_is_named(tmp_path):
    project = write_project(tmp_path)
    (project / "code/mine.py").write_text(MINE.replace("SIGN = 1", "from signs import SIGN"))
    (project / "code/signs.py").write_text("SIGN = 1")
    run = train(project / "mine.toml", project / "run", SHORT, lambda progress: False)
    (project / "code/signs.py").write_text("SIGN = -1")
    as_in_a_new_process()
    with pytest.raises(SkipBoError, match=r"signs\.py has changed"):
        skipbo_agents.load(run)


def test_a_sweep_does_not_resume_after_an_edit(project):
    shutil.copytree(project / "runs/a", project / "sweep/recipe/seed-0")
    edit(project)
    with pytest.raises(SkipBoError, match=r"seed-0.*mine\.py has changed"):
        sweep(project / "mine.toml", project / "sweep", [0], overrides=SHORT, resume=True)


def test_an_edit_does_not_reach_a_run_under_way(tmp_path, unbroken):
    project = write_project(tmp_path)
    run = train(project / "mine.toml", project / "run", SHORT, lambda progress: edit(project))
    assert weights_in(run.folder) == unbroken


def forget_digests(run):
    """As a release before them stored it."""
    shutil.rmtree(run / "trained_with")
    about = json.loads((run / "run.json").read_text())
    del about["code"]
    (run / "run.json").write_text(json.dumps(about))
    tensors, metadata = read_weights(run / "best.safetensors")
    del metadata["code"]
    write_weights(run / "best.safetensors", tensors, metadata)


@pytest.mark.parametrize(
    ("carry", "recipe", "older"),
    [
        (shutil.move, "mine.toml", False),
        (shutil.move, "runs/a", False),
        (shutil.move, "mine.toml", True),
        (shutil.copytree, "mine.toml", False),
    ],
)
def test_a_project_plays_and_resumes_in_another_place(project, unbroken, carry, recipe, older):
    before = games_of(project / "runs/a")
    there = Path(carry(project, project.with_name("elsewhere")))
    if older:
        forget_digests(there / "runs/a")
    as_in_a_new_process()
    assert games_of(there / "runs/a") == before
    assert weights_in(train(there / recipe, there / "runs/a", resume=True).folder) == unbroken


def test_a_run_that_is_moved_alone_plays_and_resumes_by_its_copy(project, unbroken, tmp_path):
    run = Path(shutil.move(project / "runs/a", tmp_path / "alone"))
    shutil.rmtree(project)
    assert games_of(run)
    assert weights_in(train(run, run, resume=True).folder) == unbroken


def nothing(before, after):
    return 0


def one(before, after):
    return 1


def test_of_the_script_that_trains_only_the_plug_in_must_stay(tmp_path, monkeypatch):
    monkeypatch.setattr(sys.modules["__main__"], "gain", nothing, raising=False)
    train("quick", tmp_path, {**SHORT, "reward": "__main__:gain"}, lambda progress: False)
    monkeypatch.setattr(sys.modules["__main__"], "gain", one)
    with pytest.raises(SkipBoError, match="gain has changed"):
        train("quick", tmp_path, resume=True)
    monkeypatch.setattr(sys.modules["__main__"], "gain", nothing)
    assert train("quick", tmp_path, resume=True).finished
