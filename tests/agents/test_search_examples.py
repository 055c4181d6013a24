"""The examples on search, each in a very short run."""

import runpy
from functools import partial
from pathlib import Path

import numpy as np
import pytest
import torch

from skipbo_agents import evaluate
from skipbo_env import GameBatch, Rules

EXAMPLES = Path(__file__).parents[2] / "train" / "examples"


@pytest.fixture
def example():
    """Load one with fewer games at once."""
    threads = torch.get_num_threads()

    def load(name, **constants):
        names = runpy.run_path(str(EXAMPLES / name))["main"].__globals__
        names.update(constants)
        return names

    yield load
    torch.set_num_threads(threads)


def test_the_value_network_trains_and_plays(example, capsys, monkeypatch):
    monkeypatch.setattr("skipbo_agents.evaluate", partial(evaluate, rules=Rules(max_turns=10)))
    example("value_network.py", GAMES=2)["main"](rounds=1, games=2)
    row = next(line for line in capsys.readouterr().out.splitlines() if "ValueAgent" in line)
    assert row.split()[-1] == "0"  # forfeits


def test_the_belief_guesses_better_than_uniform_deals(example, capsys):
    example("belief_search.py", WORLDS=2, PROPOSALS=8, TURNS=2)["main"](updates=60, games=2)
    guesses, *scores = capsys.readouterr().out.splitlines()
    uniform, believed = (float(word[:-1]) for word in guesses.split() if word.endswith("%"))
    assert believed > uniform + 1
    assert [line.split(":")[0] for line in scores] == ["Uniform worlds", "Believed worlds", "Gain"]


def test_the_search_does_not_see_hidden_cards(example):
    search, games = example("belief_search.py")["search"], GameBatch.deal(30, seed=0)
    one, other = (search(g, None, np.random.default_rng(0)) for g in (games, games.sample(seed=1)))
    assert (one == other).all()


def test_the_recurrent_policy_learns_to_beat_random(example):
    agent = example("recurrent_policy.py", GAMES=8)["train"](1500)
    result = evaluate([agent, "random"], 8, rules=Rules(stock_size=5), debug=True)
    assert result.agents[0].score > 0.7
