import gymnasium
import numpy as np
import pytest
from env_helpers import RULE_SETS, play_aec
from helpers import PASS, play, position

from skipbo_env import BatchEnv, Rules, env


def paid(game, action, reward, **options):
    aec = env(rules=game.rules, reward=reward, **options)
    aec.reset(options={"position": game})
    aec.step(action)
    return list(aec.rewards.values())


def about_to_win(**rules):
    return position(hand=[5], stock=[1], seats={1: {"stock": 2}}, stock_size=10, **rules)


@pytest.mark.parametrize(
    ("rules", "reward", "expected"),
    [
        ({}, "win", [1, -1]),
        ({"players": 3}, "win", [1, -0.5, -0.5]),
        ({}, "points", [2, 0]),
        ({"players": 3}, "points", [0, -2, -3]),
        ({"players": 3, "scoring": "mattel"}, "points", [50, 0, 0]),
        ({}, "progress", [1.1, -1.1]),
        ({"players": 3}, "progress", [1.1, -0.6, -0.6]),
    ],
)
def test_the_winning_move_pays(rules, reward, expected):
    assert paid(about_to_win(**rules), play("stock"), reward) == pytest.approx(expected)


def test_partners_are_paid_alike():
    game = position(hand=[5], stock=[1], seats={2: {"stock": 0}}, players=4, partners=True)
    assert paid(game, play("stock"), "win") == [0.5, -0.5, 0.5, -0.5]
    assert paid(game, play("stock"), "points") == [6, 0, 6, 0]


def test_progress_counts_only_the_nearest_rival():
    seats = {1: {"stock": 2}, 2: {"stock": 6}}
    game = position(hand=[5], stock=[9, 9, 9, 1], seats=seats, players=3, stock_size=10)
    assert paid(game, play("stock"), "progress") == pytest.approx([0.1, -0.1, 0])


def test_a_draw_pays_nothing():
    assert paid(position(passes=1, rest="buried"), PASS, "win") == [0, 0]


def test_a_round_of_a_match_pays_points_but_no_win():
    assert paid(about_to_win(), play("stock"), "win", match=True) == [0, 0]
    assert paid(about_to_win(), play("stock"), "points", match=True) == [2, 0]
    assert paid(about_to_win(), play("stock"), "progress", match=True) == pytest.approx([0.1, -0.1])


@pytest.mark.parametrize("rules", RULE_SETS.values(), ids=RULE_SETS)
@pytest.mark.parametrize("reward", ["win", "points", "progress"])
@pytest.mark.parametrize("match", [False, True])
def test_every_interface_plays_the_same_game_and_pays_the_same(rules, reward, match):
    options = {"rules": Rules(**rules.to_dict() | {"target": 7}), "reward": reward, "match": match}
    aec, batch = env(**options), BatchEnv(1, **options)
    aec.reset(seed=3)
    actions, by_last, by_rewards = play_aec(aec)
    assert any(by_last)
    assert by_rewards == pytest.approx(by_last)

    batch.reset(seed=3)
    steps = [batch.step([action]) for action in actions]
    assert sum(step.rewards[0] for step in steps) == pytest.approx(by_last, abs=1e-5)
    assert steps[-1].final_game(0).to_dict() == aec.game.to_dict()

    script = iter(actions)
    gym = gymnasium.make("SkipBo-v0", opponents=lambda view: next(script), **options)
    gym.reset(seed=3)
    total = sum(gym.step(action)[1] for action in script)
    assert total == pytest.approx(by_last[gym.seat], abs=1e-5)
    assert gym.game.to_dict() == aec.game.to_dict()
    assert np.array_equal(steps[-1].final_state(0), aec.state())
