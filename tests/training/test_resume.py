import errno
import os
import shutil
import signal
import subprocess
import sys

import pytest
from helpers import SAMPLES
from training_helpers import ROLLOUT, TINY, flags, log_of, weights_in

from skipbo_env import SkipBoError
from skipbo_train import Interrupted, train
from skipbo_train.run.folder import Folder

SETTINGS = {
    **TINY,
    "steps": 8 * ROLLOUT,
    "snapshot_every": 2 * ROLLOUT,
    "opponents": "current,past,random,planner",
    "tables": [{"players": 2}, {"players": 3}],
    "evaluation.every": 4 * ROLLOUT,
}


def outcome_of(folder):
    return weights_in(folder), weights_in(folder, "best.safetensors"), log_of(folder)


@pytest.fixture(scope="module")
def unbroken(tmp_path_factory):
    return outcome_of(train("quick", tmp_path_factory.mktemp("run"), SETTINGS).folder)


def stop_after(updates):
    return lambda progress: progress.steps < updates * ROLLOUT


# It dies between the checkpoint and the files that follow from it.
KILLED = """
import os, sys
from skipbo_cli.main import main
from skipbo_train.run.folder import Folder

save = Folder.save
Folder.save = lambda *arguments: (save(*arguments), os._exit(9))
main(sys.argv[1:])
"""


def save_and_terminate(*arguments, save=Folder.save):
    save(*arguments)
    signal.raise_signal(signal.SIGTERM)


def test_a_run_that_is_killed_and_terminated_ends_as_an_unbroken_one(tmp_path, skipbo, monkeypatch):
    small = {"steps": 16, "games_per_update": 4, "checkpoint_every": 4, "evaluation.games": 2}
    command = ["train", "value", "--out", tmp_path / "run", "--resume"]  # it needs no torch
    assert subprocess.run([sys.executable, "-c", KILLED, *command, *flags(small)]).returncode == 9
    with monkeypatch.context() as patch:
        patch.setattr(Folder, "save", save_and_terminate)
        status, _, said = skipbo(*command)
    assert status == 128 + signal.SIGTERM
    assert "Resuming at 4" in said
    assert "--resume" in said
    assert train("value", tmp_path / "run", resume=True).finished
    whole = train("value", tmp_path / "whole", small)
    assert outcome_of(tmp_path / "run") == outcome_of(whole.folder)


def test_ctrl_c_saves_between_updates(tmp_path, unbroken):
    def press(progress):
        if progress.steps == 7 * ROLLOUT:
            signal.raise_signal(signal.SIGINT)

    handler = signal.getsignal(signal.SIGINT)
    with pytest.raises(Interrupted) as stop:
        train("quick", tmp_path, {**SETTINGS, "checkpoint_every": 10**9}, press)
    assert (stop.value.run.steps, len(log_of(tmp_path))) == (7 * ROLLOUT, 7)
    assert signal.getsignal(signal.SIGINT) is handler
    train("quick", tmp_path, resume=True)
    assert outcome_of(tmp_path) == unbroken


def test_a_full_disk_during_a_save_leaves_the_last_whole_checkpoint(
    tmp_path, unbroken, monkeypatch
):
    def full(descriptor):
        os.ftruncate(descriptor, 100)
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    def fill_the_disk(progress):
        if progress.steps == 3 * ROLLOUT:
            monkeypatch.setattr(os, "fsync", full)

    with pytest.raises(SkipBoError, match=r"No space left.*make room"):
        train("quick", tmp_path, SETTINGS, fill_the_disk)
    monkeypatch.undo()
    train("quick", tmp_path, SETTINGS, resume=True)
    assert outcome_of(tmp_path) == unbroken


def test_a_run_killed_before_its_first_checkpoint_starts_again(tmp_path):
    train("quick", tmp_path, {**TINY, "seed": 3}, stop_after(1))
    first = weights_in(tmp_path)
    for path in tmp_path.iterdir():
        if path.name != "run.json":
            path.unlink()
    train("quick", tmp_path, callback=stop_after(1), resume=True)
    assert weights_in(tmp_path) == first


def test_a_resume_may_change_the_budget_but_not_the_recipe(tmp_path):
    train("quick", tmp_path, {**TINY, "steps": ROLLOUT})
    assert train("quick", tmp_path, resume=True).steps == ROLLOUT
    with pytest.raises(SkipBoError, match="that run has seed = 0, not 1"):
        train("quick", tmp_path, {"seed": 1}, resume=True)
    with pytest.raises(SkipBoError, match="resume it with its own recipe"):
        train("baseline", tmp_path, resume=True)
    assert train(tmp_path, tmp_path, {"steps": 2 * ROLLOUT}, resume=True).steps == 2 * ROLLOUT
    before = (tmp_path / "recipe.toml").read_bytes()
    with pytest.raises(SkipBoError, match="already made 512 steps"):
        train("quick", tmp_path, {"steps": 10}, resume=True)
    assert (tmp_path / "recipe.toml").read_bytes() == before


def test_a_damaged_checkpoint_is_reported_and_left_alone(tmp_path):
    train("quick", tmp_path, TINY, stop_after(1))
    path = tmp_path / "checkpoint.safetensors"
    path.write_bytes(cut := path.read_bytes()[:-9])
    with pytest.raises(SkipBoError, match=r"checkpoint\.safetensors is damaged"):
        train("quick", tmp_path, resume=True)
    assert path.read_bytes() == cut


def test_a_run_from_the_first_release_still_resumes(tmp_path):
    folder = shutil.copytree(SAMPLES / "run_v1", tmp_path / "run")
    assert train(folder, folder, resume=True).finished
    assert [row["steps"] for row in log_of(folder)] == ["32", "64", "96"]
