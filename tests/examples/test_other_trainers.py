"""The Tianshou and TorchRL examples. `make test-examples` installs those, and runs these."""

import os
import re
import runpy
import sys
from importlib.util import find_spec
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest

import skipbo_env

pytestmark = [
    pytest.mark.examples,
    pytest.mark.filterwarnings("ignore:PettingZoo in TorchRL is tested using"),
]

EXAMPLES = Path(__file__).parents[2] / "train" / "examples"
SCRIPTS = {"tianshou": "tianshou_dqn.py", "torchrl": "torchrl_ppo.py"}


def example(library, run_name=None):
    if find_spec(library) is None:
        missing = pytest.fail if os.environ.get("CI") == "true" else pytest.skip
        missing(f"{library} is not installed; run make test-examples")
    return SimpleNamespace(**runpy.run_path(str(EXAMPLES / SCRIPTS[library]), run_name=run_name))


@pytest.mark.parametrize(("library", "games"), [("tianshou", 10), ("torchrl", 20)])
def test_the_example_learns_to_win_against_greedy(library, games, monkeypatch, capsys):
    monkeypatch.setattr(sys, "argv", ["example", "--games", str(games)])
    example(library, run_name="__main__")
    score = re.search(r"^agent +([\d.]+)%", capsys.readouterr().out, re.MULTILINE)
    assert float(score[1]) > 10  # play that has learned nothing wins no game at all


def short_game():
    return skipbo_env.env(observation="moves", reward="progress", stock_size=3)


def assert_credited_in_full(game, seat, rewards, seen, seen_next, done):
    """A seat's rewards add up to its result and lead, and its moves form one chain."""
    stocks = game.view(seat).stock_sizes
    result = 1 if seat in game.winners else -1
    assert game.winners
    assert float(sum(rewards)) == pytest.approx(result + (stocks[1 - seat] - stocks[seat]) / 3)
    assert np.array_equal(seen[1:], seen_next[:-1])
    assert list(done) == [False] * (len(done) - 1) + [True]


def test_tianshou_credits_each_seat_with_all_its_rewards():
    script, env = example("tianshou"), short_game()
    script.torch.manual_seed(0)
    played = list(script.transitions(env, script.make_policy(env), seed=0))
    for seat in range(2):
        own = script.Batch.cat([transition for mover, transition in played if mover == seat])
        assert_credited_in_full(
            env.game, seat, own.rew, own.obs.obs, own.obs_next.obs, own.terminated
        )


def test_torchrl_credits_each_seat_with_all_its_rewards():
    script, env = example("torchrl"), short_game()
    script.torch.manual_seed(0)
    actor = script.make_actor(env.observation_space("player_0")["observation"])
    played = script.play(script.wrap(env, seed=0), actor)
    for seat in range(2):
        own = script.own_moves(played, seat)
        after = own["next"]
        assert_credited_in_full(
            env.game, seat, after["reward"], own["observation"], after["observation"], after["done"]
        )
