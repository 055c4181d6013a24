"""The cluster's workers run in another folder, and the user's files are gone when they start."""

import json
import shutil
from functools import partial

import pytest

from skipbo_agents import AgentError, benchmark, evaluate, load, tournament
from skipbo_agents.shipped import PPO
from skipbo_env import Rules

RULES = Rules(stock_size=5)
BOT = """
import os, random
from parts.picking import pick

class Bot:
    def __init__(self, weights, fatal_seed=None):
        with open(weights) as file:
            self.chance, self.fatal_seed = float(file.read()), fatal_seed

    def reset(self, seed):
        self.random = random.Random(seed)
        if seed % 8 == self.fatal_seed:
            os._exit(1)

    def act(self, view):
        return pick(view, self.random.random() < self.chance)
"""


@pytest.fixture
def files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "mine/parts").mkdir(parents=True)
    (tmp_path / "mine/bot.py").write_text(BOT)
    (tmp_path / "mine/parts/picking.py").write_text("def pick(view, n): return view.moves[-n]")
    (tmp_path / "mine/chance.txt").write_text("0.1")
    shutil.copy(PPO, tmp_path / "mine/best.safetensors")
    return tmp_path / "mine"


def test_files_are_sent_along_and_a_killed_worker_changes_nothing(cluster, files):
    def sabotage(done, total):
        shutil.rmtree(files, ignore_errors=True)
        if done >= 6 and len(cluster.workers) == 2:
            cluster.kill_worker()

    agents, rules = (
        ["mine/bot.py:Bot('mine/chance.txt', 3)", "mine", "random"],
        Rules(3, stock_size=3),
    )
    local = evaluate(agents, 21, 1, rules)
    remote = evaluate(agents, 21, 1, rules, scheduler=cluster.address, progress=sabotage)
    assert len(cluster.workers) == 1
    assert local.agents[0].forfeit_causes.keys() == {"crash"}
    assert remote == local
    assert list(remote.rows()) == list(local.rows())


def test_a_tournament_and_the_benchmark_equal_the_local_ones(cluster):
    agents = {"first": lambda view: view.moves[0], "blocker": "blocker"}
    remote = tournament(agents, 10, rules=RULES, luck=True, scheduler=cluster.address)
    assert remote == tournament(agents, 10, rules=RULES, luck=True)
    assert benchmark("greedy", games=2, scheduler=cluster.address) == benchmark("greedy", games=2)


def test_the_command_sends_a_module_from_the_current_folder(cluster, files, skipbo, monkeypatch):
    namesake = files.parent / "bot.py"
    namesake.write_text("def first(view): return view.moves[0]")
    load(f"{namesake}:first")  # which puts its folder on the import path
    monkeypatch.chdir(files)
    command = ("eval", "bot:Bot('chance.txt')", "greedy", "--games", 4, "--stock-size", 5, "--json")
    values = json.loads(skipbo(*command, "--scheduler", cluster.address).stdout)
    assert (values["games"], values["agents"][0]["forfeits"]) == (4, 0)


def test_an_agent_that_fails_to_load_there_is_named(cluster, files):
    with pytest.raises(AgentError, match="can't make Bot: TypeError"):
        evaluate(["mine/bot.py:Bot", "greedy"], scheduler=cluster.address)


def test_a_data_file_that_was_not_sent_is_explained(cluster, files):
    (files / "reader.py").write_text(
        "from pathlib import Path\nPath(__file__).with_name('chance.txt').read_text()"
    )
    with pytest.raises(AgentError, match=r"chance.txt'.*give each data file as an argument"):
        evaluate(["mine/reader.py:act", "greedy"], scheduler=cluster.address)


def test_an_error_there_names_the_users_own_files(cluster, files):
    (files / "parts/picking.py").write_text("")
    with pytest.raises(AgentError) as caught:
        evaluate(["mine/bot.py:Bot", "greedy"], scheduler=cluster.address)
    assert all(str(files / name) in str(caught.value) for name in ("bot.py", "parts/picking.py"))


def test_a_scheduler_that_does_not_answer_is_named(skipbo, closed_address, monkeypatch):
    from skipbo_agents.execution.cluster import connect

    monkeypatch.setattr("skipbo_agents.execution.cluster.connect", partial(connect, timeout=0.3))
    outcome = skipbo("eval", "greedy", "greedy", "--scheduler", closed_address)
    assert outcome.status == 1
    assert "no Dask scheduler answers" in outcome.stderr
