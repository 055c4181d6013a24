"""The cluster's workers run in another folder, and the user's files are gone when they start."""

import json
import shutil
from functools import partial

import pytest

from skipbo_agents import AgentError, evaluate, load, tournament
from skipbo_agents.shipped import PPO
from skipbo_env import Rules

RULES = Rules(stock_size=5)
BOT = """
import random
from parts.picking import pick

class Bot:
    def __init__(self, weights):
        with open(weights) as file:
            self.chance = float(file.read())

    def reset(self, seed):
        self.random = random.Random(seed)

    def act(self, view):
        return pick(view, self.random.random() < self.chance)
"""
PICKING = """
def pick(view, last):
    "By the order of a set, which must be the same everywhere."
    return view.moves[-1] if last else next(iter({str(move) for move in view.moves[:2]}))
"""


@pytest.fixture
def files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "mine/parts").mkdir(parents=True)
    (tmp_path / "mine/bot.py").write_text(BOT)
    (tmp_path / "mine/parts/picking.py").write_text(PICKING)
    (tmp_path / "mine/chance.txt").write_text("0.1")
    shutil.copy(PPO, tmp_path / "mine/best.safetensors")
    return tmp_path / "mine"


def test_files_are_sent_along_and_a_killed_worker_changes_nothing(cluster, files, monkeypatch):
    def sabotage(done, total):
        shutil.rmtree(files, ignore_errors=True)
        if done and len(cluster.workers) == 2:
            cluster.kill_worker()

    monkeypatch.setenv("PYTHONHASHSEED", "123")
    agents = ["mine/bot.py:Bot('mine/chance.txt')", "mine"]
    local = evaluate(agents, 20, 1, RULES)
    remote = evaluate(agents, 20, 1, RULES, scheduler=cluster.address, progress=sabotage)
    assert (len(cluster.workers), local.agents[0].forfeits) == (1, 0)
    assert remote == local
    assert list(remote.rows()) == list(local.rows())


def test_a_tournament_with_a_live_agent_equals_the_local_one(cluster):
    agents = {"first": lambda view: view.moves[0]}
    remote = tournament(agents, 2, rules=RULES, luck=True, scheduler=cluster.address)
    assert remote == tournament(agents, 2, rules=RULES, luck=True)


def test_the_command_sends_a_module_from_the_current_folder(cluster, files, skipbo, monkeypatch):
    namesake = files.parent / "bot.py"
    namesake.write_text("def first(view): return view.moves[0]")
    load(f"{namesake}:first")  # which puts its folder on the import path
    monkeypatch.chdir(files)
    command = ("eval", "bot:Bot('chance.txt')", "greedy", "--games", 2, "--stock-size", 5, "--json")
    values = json.loads(skipbo(*command, "--scheduler", cluster.address).stdout)
    assert (values["games"], values["agents"][0]["forfeits"]) == (2, 0)


def test_an_error_there_names_the_users_own_files_and_explains_one_that_was_not_sent(
    cluster, files
):
    (files / "parts/picking.py").write_text(
        "from pathlib import Path\n(Path(__file__).parents[1] / 'chance.txt').read_text()"
    )
    with pytest.raises(AgentError, match="give each data file as an argument") as caught:
        evaluate(["mine/bot.py:Bot", "greedy"], scheduler=cluster.address)
    assert all(str(files / name) in str(caught.value) for name in ("bot.py", "chance.txt"))


def test_a_scheduler_that_does_not_answer_is_named(skipbo, closed_address, monkeypatch):
    from skipbo_agents.execution.cluster import connect

    monkeypatch.setattr("skipbo_agents.execution.cluster.connect", partial(connect, timeout=0.3))
    outcome = skipbo("eval", "greedy", "greedy", "--scheduler", closed_address)
    assert outcome.status == 1
    assert "no Dask scheduler answers" in outcome.stderr
