"""An agent that draws from the global generators as it loads is the same agent everywhere."""

import json
import random
from pathlib import Path

import numpy as np
import pytest

import skipbo_train
from skipbo_agents import tournament
from skipbo_env import Rules

pytestmark = pytest.mark.usefixtures("few_pictures")

RULES = Rules(stock_size=2)
BOT = """
import random, threading
{imports}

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


def write_bot(imports="", draw="random.random()"):
    Path("bot.py").write_text(BOT.format(imports=imports, draw=draw))
    return "bot.py:Bot"


def weights_drawn():
    lines = Path("bot.py.log").read_text().splitlines()
    Path("bot.py.log").unlink()
    assert len(lines) > 1
    return {float(word) for line in lines for word in line.split()}


def test_numpy_and_torch_start_from_0_even_as_the_bot_imports_them():
    import torch

    bot = write_bot("import numpy, torch", "numpy.random.rand() + torch.rand(1).item()")
    tournament([bot], 2, rules=RULES)
    drawn = torch.rand(1, generator=torch.Generator().manual_seed(0)).item()
    assert weights_drawn() == {np.random.RandomState(0).rand() + drawn}


def test_in_training():
    bot = write_bot()
    recipe = {"algorithm": "value", "steps": 4, "games_per_update": 4, "opponents": [bot]}
    recipe |= {"rules": RULES, "evaluation": {"games": 2, "opponents": [bot]}}
    skipbo_train.train(recipe, "run", quiet=True)
    assert weights_drawn() == {random.Random(0).random()}


def test_under_any_seed_and_after_a_resume_but_in_a_folder_of_the_first_release():
    def play(*late):
        tournament([bot, *late], 2, 5, RULES, out="out", resume=True, replay=False)
        return weights_drawn()

    bot = write_bot()
    assert play() == play("random") == {random.Random(0).random()}
    for file in Path("out").rglob("settings.json"):
        settings = json.loads(file.read_text())
        del settings["hides_seed"]
        file.write_text(json.dumps(settings))
    assert play("random", "blocker") == {random.Random(5).random()}
    assert play("random", "blocker", "planner") == {random.Random(5).random()}
