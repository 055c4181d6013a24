"""An agent that draws from the global generators as it loads is the same agent everywhere."""

import json
import random
from pathlib import Path

import pytest

import skipbo_train
from skipbo_agents import evaluate, tournament
from skipbo_env import Rules

RULES = Rules(stock_size=2)
BOT = """
import threading
import {module}

SHARED = {draw}

class Bot:
    def __init__(self):
        self.lock = threading.Lock()  # so that training can't copy it
        with open(__file__ + ".log", "a") as log:
            print(SHARED, {draw}, file=log)

    def reset(self, seed):
        pass

    def act(self, view):
        return view.moves[0]
"""


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def write_bot(module="random", draw="random.random()"):
    Path("bot.py").write_text(BOT.format(module=module, draw=draw))
    return "bot.py:Bot"


def weights_drawn():
    lines = Path("bot.py.log").read_text().splitlines()
    Path("bot.py.log").unlink()
    assert len(lines) > 1
    return {float(word) for line in lines for word in line.split()}


@pytest.mark.parametrize(
    ("module", "draw"), [("numpy", "numpy.random.rand()"), ("torch", "torch.rand(1).item()")]
)
def test_in_every_worker_and_seat(module, draw):
    evaluate(["greedy", write_bot(module, draw)], 9, 5, Rules(3, stock_size=2), workers=2)
    assert len(weights_drawn()) == 1


def test_in_training_and_under_any_seed():
    bot = write_bot()
    recipe = {"algorithm": "value", "steps": 4, "games_per_update": 4, "opponents": [bot]}
    recipe |= {"rules": RULES, "evaluation": {"games": 2, "opponents": [bot]}}
    skipbo_train.train(recipe, "run", quiet=True)
    evaluate([bot, "greedy"], 2, 5, RULES)
    assert weights_drawn() == {random.Random(0).random()}


@pytest.mark.parametrize("play", [evaluate, tournament])
@pytest.mark.parametrize("first_release", [False, True])
def test_after_a_resume_also_from_the_first_release(play, first_release):
    def stop(done, total):
        raise KeyboardInterrupt

    agents = [write_bot(), "greedy"]
    with pytest.raises(KeyboardInterrupt):
        play(agents, 2, 5, RULES, out="out", progress=stop)
    Path("bot.py.log").unlink()
    for file in Path("out").rglob("settings.json") if first_release else ():
        settings = json.loads(file.read_text())
        del settings["hides_seed"]
        file.write_text(json.dumps(settings))
    for late in (["random"], ["random", "blocker"]) if play is tournament else ([],):
        play(agents + late, 2, 5, RULES, out="out", resume=True)
        assert weights_drawn() == {random.Random(5 if first_release else 0).random()}
