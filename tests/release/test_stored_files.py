"""What users stored with the release opens, plays and resumes as it would have there."""

import io
import json
import shutil
import sys
import tarfile
from pathlib import Path

import pytest
import stored
from helpers import SAMPLES

import skipbo_train
from skipbo_env import SkipBoError, read_records

pytestmark = pytest.mark.usefixtures("few_pictures")

RELEASED = json.loads((SAMPLES / "release" / "stored.json").read_bytes())
del RELEASED["tournament"]["elo"]  # a wrong result: its prior grew with the number of agents
same_python = pytest.mark.skipif(
    list(sys.version_info[:2]) != RELEASED["python"],
    reason="the sample depends on the bytecode of the Python that wrote it",
)


@pytest.fixture(scope="module")
def unpacked(tmp_path_factory):
    folder = tmp_path_factory.mktemp("release")
    for name in ("stored", "results"):
        with tarfile.open(SAMPLES / "release" / f"{name}.tar.xz") as archive:
            archive.extractall(folder / name, filter="data")
    return folder


@pytest.fixture(autouse=True)
def _among_the_samples(unpacked, tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(unpacked / "stored", tmp_path / "samples"))


def assert_holds(found, released, where="result"):
    """All that the release gave is there. Sums of floats may differ a little between machines."""
    if isinstance(released, dict):
        for key, value in released.items():
            assert_holds(found[key], value, f"{where}[{key!r}]")
    elif isinstance(released, list):
        for index, pair in enumerate(zip(found, released, strict=True)):
            assert_holds(*pair, f"{where}[{index}]")
    elif isinstance(released, str):
        assert found == released, where
    else:
        assert found == pytest.approx(released, rel=1e-4, abs=1e-5, nan_ok=True), where


@pytest.mark.parametrize("agent", [*(f"runs/{name}" for name in stored.RECIPES), *stored.MODELS])
def test_a_trained_agent_makes_the_same_moves(agent):
    assert stored.moves_of(agent) == RELEASED[agent]


@pytest.mark.parametrize("recipe", stored.RECIPES)
def test_a_stopped_run_ends_as_an_unbroken_one_did(recipe):
    updates, run = [], f"runs/{recipe}"
    assert skipbo_train.train(recipe, run, callback=updates.append, resume=True).finished
    assert len(updates) == 2
    assert_holds(stored.trained(run), RELEASED[f"{run}, finished"])


def test_a_runs_recipe_file_trains_the_same_run_again():
    skipbo_train.train("runs/selfplay/recipe.toml", "again")
    assert_holds(stored.trained("again"), RELEASED["runs/selfplay, finished"])


@pytest.mark.parametrize(
    ("path", "observation"),
    [
        ("models/plain.zip", "planes"),
        pytest.param("models/defaults.zip", "moves", marks=same_python),
    ],
)
def test_a_model_learns_on_in_stable_baselines(path, observation):
    from sb3_contrib import MaskablePPO

    vec = skipbo_train.make_vec_env(4, observation=observation, dtype="int8")
    model = MaskablePPO.load(path, vec)
    assert model.learn(32, reset_num_timesteps=False).num_timesteps == 96


@pytest.mark.parametrize("position", stored.POSITIONS)
def test_a_position_plays_on_in_the_same_way(position):
    assert stored.played_on(position) == RELEASED[position]


def test_records_replay_to_the_same_ends():
    ends = [record.replay() for record in read_records("records.jsonl")]
    assert [[end.ending, list(end.winners)] for end in ends] == RELEASED["records.jsonl"]


def test_a_saved_game_goes_on(skipbo, monkeypatch):
    (before,) = read_records("game.jsonl")
    discard = before.replay().view(1).moves[-1]
    monkeypatch.setattr("sys.stdin", io.StringIO(f"{discard}\n"))
    skipbo("play", "--resume", "game.jsonl")
    (after,) = read_records("game.jsonl")
    assert after.actions[: len(before.actions) + 1] == (*before.actions, discard.action)
    assert after.replay().turn == before.replay().turn + 3


@pytest.mark.parametrize(
    ("work", "later"),
    [(work, False) for work in stored.RESULTS] + [(work, True) for work in stored.LATER_RESULTS],
)
def test_half_finished_results_end_as_unbroken_ones_did(work, later, unpacked, monkeypatch):
    expected = RELEASED
    if later:
        expected = json.loads((SAMPLES / "release" / "results.json").read_bytes())
        monkeypatch.chdir(shutil.copytree(unpacked / "results", "../later"))
    reports = []
    result = work(out=work.__name__, resume=True, progress=lambda *done: reports.append(done))
    kept, total = reports[0]
    assert total / 2 <= kept < total
    assert_holds(result, expected[work.__name__])


def test_results_still_refuse_an_agent_that_has_changed():
    shutil.copy("runs/multiplayer/best.safetensors", "runs/selfplay/best.safetensors")
    with pytest.raises(SkipBoError, match="runs/selfplay has changed"):
        stored.tournament(out="tournament", resume=True)


def test_a_sweep_takes_another_seed_and_keeps_its_finished_run(runs_trained_here):
    finished = Path("sweep/recipe/seed-1/checkpoint.safetensors")
    written = finished.stat().st_mtime_ns
    stored.sweep("sweep", seeds=(1, 2), resume=True)
    assert finished.stat().st_mtime_ns == written
    assert [folder.name for folder in runs_trained_here] == ["seed-2"]
    assert stored.trained("sweep/recipe/seed-2")["log"][-1]["steps"] == 512
