"""Sweeps that really train. Each run starts a process that imports torch, so there are few."""

import logging
import os
import random
import shutil
import signal
import sys

import numpy as np
import psutil
import pytest

from skipbo_agents.weights import read_weights
from skipbo_env import SkipBoError
from skipbo_train import sweep, train
from skipbo_train.run.folder import Folder
from skipbo_train.sweeps.curves import plot_curves

pytestmark = pytest.mark.usefixtures("few_pictures")

RECIPE = """
steps = 1024
n_envs = 16
n_steps = 16
batch_size = 128
reward = "plug_in.py:gain"
rules = {stock_size = 3}
evaluation = {every = 512, games = 20, opponents = ["greedy", "random"]}
"""
ENDLESS = {"algorithm": "value", "steps": 1e9, "units": 64, "games_per_update": 2}  # no torch
PLUG_IN = """
import itertools, os, time
from neighbour import HELD, SCALE

print("loaded from", __file__)
doomed = os.environ.get("CRASH_THE_RUN_OF_THIS_LOG")
if doomed and os.path.samestat(os.stat(doomed), os.fstat(2)):
    os._exit(9)

steps = itertools.count()

def gain(before, after):
    if next(steps) == 700 and os.path.exists(HELD):
        with open(HELD, "w") as held:
            held.write(str(os.getpid()))
        time.sleep(600)
    return SCALE * (before.stock_sizes[before.seat] - after.stock_sizes[after.seat])
"""


@pytest.fixture(scope="module")
def recipe(tmp_path_factory):
    folder = tmp_path_factory.mktemp("mes recettes é")
    neighbour = f"SCALE, HELD = 1, {str(folder / 'held')!r}"
    for name, text in {"r.toml": RECIPE, "plug_in.py": PLUG_IN, "neighbour.py": neighbour}.items():
        (folder / name).write_text(text, encoding="utf-8")
    return folder / "r.toml"


@pytest.fixture(scope="module")
def local(recipe, tmp_path_factory):
    """Three seeds: the first crashes, and the last was trained here, which saves a process."""
    out = tmp_path_factory.mktemp("sweep")
    train(recipe, out / "recipe/seed-2", {"seed": 2}, quiet=True)
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("CRASH_THE_RUN_OF_THIS_LOG", str(out / "recipe/seed-3/output.log"))
        before = process_state()
        result = sweep(recipe, out, [3, 1, 2], workers=2, games=2, resume=True)
        assert process_state() == before
        return result


def process_state():
    """What a sweep must leave as it found it."""
    return {
        "generators": (random.getstate(), np.random.get_state()[1].tobytes()),
        "places": (os.getcwd(), list(sys.path), dict(os.environ)),
        "signals": [signal.getsignal(number) for number in (signal.SIGINT, signal.SIGTERM)],
        "logging": [logging.getLogger(name).level for name in ("", "distributed")],
    }


def same_weights(one, other):
    one, other = (read_weights(folder / "last.safetensors")[0] for folder in (one, other))
    return all(np.array_equal(one[name], other[name]) for name in one)


def test_a_crashed_run_does_not_stop_the_rest(local):
    runs = local.folder / "recipe"
    assert list(local.failures) == [runs / "seed-3"]
    assert "exit code 9" in local.failures[runs / "seed-3"]
    assert local.groups == {"recipe": [runs / "seed-1", runs / "seed-2"]}
    assert not same_weights(*local.groups["recipe"])
    assert {row["run"] for row in local.benchmark.rows()} == set(map(str, local.groups["recipe"]))


def test_the_curves_are_the_mean_with_a_band_from_the_worst_seed_to_the_best(local):
    assert (local.folder / "curves.png").read_bytes().startswith(b"\x89PNG")
    rows = [Folder(run).load()[1].rows for run in local.groups["recipe"]]
    won = np.array([[100 * r["score/random"] for r in run if "score/random" in r] for run in rows])
    _, panel = plot_curves(local.groups).axes
    assert panel.get_title("left") == "against random"
    assert panel.lines[0].get_xydata().tolist() == [
        [512, won[:, 0].mean()],
        [1024, won[:, 1].mean()],
    ]
    assert set(panel.collections[0].get_paths()[0].vertices[:, 1]) == set(won.flat)


def test_resuming_trains_only_the_unfinished_run_and_ends_with_the_table(
    local, recipe, skipbo, tmp_path, runs_trained_here
):
    out = shutil.copytree(local.folder, tmp_path / "copy")
    command = ("sweep", recipe, "--seeds", "1-3", "--out", out, "--games", 2)
    assert "add --resume" in skipbo(*command).stderr
    assert "has gamma = 0.97, not 0.5" in skipbo(*command, "--resume", "--set", "gamma=.5").stderr

    status, table, said = skipbo(*command, "--resume")
    assert status == 0
    assert "Skipping 2 of 3 runs" in said
    assert f"Finished {out / 'recipe/seed-3'}" in said
    assert runs_trained_here == [out / "recipe/seed-3"]
    assert all(word in table for word in ("greedy", "planner", "seed-3"))


def test_a_run_whose_worker_dies_goes_on_from_its_checkpoint(local, recipe, cluster, tmp_path):
    run, here = tmp_path / "recipe/seed-1", local.groups["recipe"][0]
    held, fetched = recipe.with_name("held"), []

    def kill_its_worker(*_):
        if not fetched and (run / "checkpoint.safetensors").exists() and held.read_text():
            fetched.append(Folder(run).load()[1].rows[-1]["steps"])  # all that Ctrl-C would leave
            above = {parent.pid for parent in psutil.Process(int(held.read_text())).parents()}
            cluster.workers.sort(key=lambda worker: worker.pid in above)
            cluster.kill_worker()
            held.unlink()

    held.touch()
    before = process_state()
    remote = sweep(
        recipe, tmp_path, [1], scheduler=cluster.address, games=2, progress=kill_its_worker
    )
    assert process_state() == before
    assert (fetched, remote.failures) == ([512], {})
    assert same_weights(run, here)
    assert (run / "recipe.toml").read_bytes() == (here / "recipe.toml").read_bytes()
    said = (run / "output.log").read_text("utf-8")
    assert "Resuming at 512" in said
    # The worker used the copy that it was sent, though it could have read ours.
    ours = str(recipe.with_name("plug_in.py"))
    assert ours in (here / "output.log").read_text("utf-8")
    assert "loaded from" in said
    assert ours not in said


def test_an_interrupt_saves_the_run_under_way_and_starts_no_other(tmp_path):
    def interrupt(done, total, stage):
        if done:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        sweep(ENDLESS, tmp_path, [1, 2], progress=interrupt)
    assert Folder(tmp_path / "recipe/seed-1").load()[1].rows[-1]["steps"] > 0
    assert not (tmp_path / "recipe/seed-2").exists()


def test_a_mistyped_agent_anywhere_in_the_grid_is_refused_before_any_run(tmp_path):
    with pytest.raises(SkipBoError, match="did you mean 'champion'"):
        sweep("quick", tmp_path, [1], {"evaluation.watch": ["random", "champoin"]})
    assert not list(tmp_path.iterdir())


def test_a_run_that_fails_says_why(tmp_path, capfd):
    with pytest.raises(SkipBoError, match="no run finished"):
        sweep(ENDLESS, tmp_path, [1], overrides={"evaluation.opponents": "champion(level=3)"})
    assert "level" in capfd.readouterr().err
