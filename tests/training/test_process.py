"""Training and loading leave the caller's process as it was, and saved models travel."""

import base64
import json
import pickle
import pickletools
import random
import signal
import zipfile
from concurrent.futures import ThreadPoolExecutor
from types import SimpleNamespace

import numpy as np
import pytest
import torch
from sb3_contrib import MaskablePPO
from threadpoolctl import threadpool_info, threadpool_limits
from training_helpers import ROLLOUT, TINY, log_of, weights_in

import skipbo_agents
from skipbo_env import Game, SkipBoError
from skipbo_train import PPO_DEFAULTS, MovePolicy, make_vec_env, train
from skipbo_train.ppo import process

SHORT = {**TINY, "steps": 2 * ROLLOUT, "opponents": "current"}


def state():
    return {
        "python": random.getstate(),
        "numpy": pickle.dumps(np.random.get_state()),
        "torch": torch.get_rng_state().tolist(),
        "threads": (torch.get_num_threads(), [pool["num_threads"] for pool in threadpool_info()]),
        "gradients": torch.is_grad_enabled(),
    }


def handlers():
    return [signal.getsignal(number) for number in (signal.SIGINT, signal.SIGTERM)]


def draw(progress=None):
    random.random(), np.random.random(), torch.rand(1)


@pytest.fixture(scope="module")
def alone(tmp_path_factory):
    return weights_in(train("quick", tmp_path_factory.mktemp("run"), SHORT).folder)


def test_a_run_and_its_callback_find_the_process_as_the_caller_left_it(tmp_path, alone):
    seen, threads = [], torch.get_num_threads()
    with threadpool_limits(2), torch.no_grad():
        torch.set_num_threads(3)
        before, ours = state(), handlers()
        train("quick", tmp_path, SHORT, lambda progress: seen.append(state()))
        seen.append(state())
    torch.set_num_threads(threads)
    assert seen == [before] * 3
    assert handlers() == ours
    assert weights_in(tmp_path) == alone


def test_a_callbacks_draws_go_on_from_the_callers_and_leave_the_run_alone(tmp_path, alone):
    with process.as_found():
        draw(), draw()
        expected = state()
    train("quick", tmp_path, SHORT, draw)
    assert state() == expected
    assert weights_in(tmp_path) == alone


@pytest.mark.parametrize("fault", [{"start_from": "ppo"}, {"policy_kwargs": {"no_such": 1}}])
def test_a_run_that_fails_puts_the_process_back(tmp_path, fault, alone):
    before, ours = state(), handlers()
    with pytest.raises(SkipBoError):
        train("quick", tmp_path, {**SHORT, **fault, "threads": 3})
    assert (state(), handlers()) == (before, ours)


def test_a_callback_that_raises_loses_no_update(tmp_path):
    with pytest.raises(ZeroDivisionError):
        train("quick", tmp_path, {**SHORT, "checkpoint_every": 10**9}, lambda progress: 1 / 0)
    assert len(log_of(tmp_path)) == 1


def test_runs_in_two_threads_end_as_they_would_alone(tmp_path, alone):
    with ThreadPoolExecutor(2) as pool:
        runs = pool.map(lambda name: train("quick", tmp_path / name, SHORT), "ab")
    assert [weights_in(run.folder) for run in runs] == [alone] * 2


def test_a_gpus_generators_are_seeded_and_put_back(monkeypatch):
    """Against a stand-in for `torch.cuda`, so that it runs on any machine."""
    states = {0: "first", 1: "second"}
    fake = SimpleNamespace(
        device_count=lambda: 2,
        get_rng_state=states.get,
        set_rng_state=lambda value, number: states.update({number: value}),
        manual_seed=None,
        manual_seed_all=lambda seed: states.update(dict.fromkeys(states, seed)),
    )
    monkeypatch.setattr(process, "get_device", lambda name: torch.device("cuda"))
    borrower = process.Process("cpu", 1)
    monkeypatch.setattr(torch, "cuda", fake)
    with borrower.borrowed():
        borrower.seed(7)
        assert states == {0: 7, 1: 7}
    assert states == {0: "first", 1: "second"}


def saved(path, **changes):
    settings = {**PPO_DEFAULTS, "n_steps": 2, "batch_size": 8, **changes}
    model = MaskablePPO(MovePolicy, make_vec_env(4), seed=0, **settings).learn(1)
    model.save(path)
    return model


def from_another_python(path, *crashing):
    """Rewrite the file with another version's name, and entries that must not be unpickled."""
    with zipfile.ZipFile(path) as archive:
        files = {name: archive.read(name) for name in archive.namelist()}
    data = json.loads(files["data"])
    for key in crashing:
        data[key][":serialized:"] = base64.b64encode(b"cpytest\nfail\n(Vunpickled\ntR.").decode()
    files |= {"data": json.dumps(data), "system_info.txt": "- Python: 3.9.1"}
    with zipfile.ZipFile(path, "w") as archive:
        for name, content in files.items():
            archive.writestr(name, content)


def test_a_saved_model_holds_no_bytecode(tmp_path):
    saved(tmp_path / "model.zip")
    with zipfile.ZipFile(tmp_path / "model.zip") as archive:
        data = json.loads(archive.read("data"))
    for key, value in data.items():
        if isinstance(value, dict) and ":serialized:" in value:
            words = [
                word for _, word, _ in pickletools.genops(base64.b64decode(value[":serialized:"]))
            ]
            assert "CodeType" not in words, key
    rate = MaskablePPO.load(tmp_path / "model.zip").lr_schedule
    assert [rate(1), rate(0), rate(-1)] == pytest.approx([5e-3, 5e-4, 5e-4])


def test_a_models_lambdas_are_never_unpickled_and_loading_seeds_nothing(tmp_path):
    model, view = saved(tmp_path / "old.zip", learning_rate=lambda _: 1e-3), Game(seed=0).view(0)
    from_another_python(tmp_path / "old.zip", "learning_rate", "lr_schedule", "clip_range")
    before = state()
    move = skipbo_agents.load(tmp_path / "old.zip").act(view)
    assert state() == before
    assert move == skipbo_agents.as_agent(model).act(view)


def test_a_policy_that_is_bytecode_of_another_python_is_refused(tmp_path):
    saved(tmp_path / "own.zip", policy_kwargs={"activation_fn": lambda: torch.nn.ELU()})
    skipbo_agents.load(tmp_path / "own.zip")
    from_another_python(tmp_path / "own.zip")
    with pytest.raises(SkipBoError, match=r"policy_kwargs as bytecode of Python 3\.9"):
        skipbo_agents.load(tmp_path / "own.zip")
