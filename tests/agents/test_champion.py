import pickle

import gymnasium
import numpy as np
import pytest
from helpers import SAMPLES, W, position
from rules.rule_sets import house_mixes

import skipbo_train
from skipbo_agents import evaluate, load
from skipbo_agents.weights import read_weights, write_weights
from skipbo_env import Game, Rules, SkipBoError

pytestmark = pytest.mark.usefixtures("few_pictures")

SMALL = {
    "steps": 48,
    "games_per_update": 12,
    "units": 64,
    "rules.stock_size": 5,
    "tables": [{}, {"players": 4, "partners": True, "visible_discards": "top"}],
    "evaluation.games": 4,
}


def train(out, callback=None, resume=False, scheduler=None, **changes):
    return skipbo_train.train(
        "champion", out, SMALL | changes, callback, resume=resume, scheduler=scheduler, quiet=True
    )


def wide_layer(run):
    return read_weights(run.folder / "last.safetensors")[0]["wide"]


def test_it_wins_nine_in_ten_against_greedy():
    assert evaluate(["champion", "greedy"], games=150, seed=1).agents[0].ci95[0] > 0.9


def test_it_spends_a_wild_to_stop_the_opponents_last_card():
    seats = {1: {"stock": [6], "hand": [10, 10, 11, 11]}}
    game = position(hand=[W, 9, 9, 10, 12], stock=[3, 12], builds=[5, 6, 6, 6], seats=seats)
    champion = load("champion")
    while game.current_player == 0:
        game.step(champion.act(game.view(0)))
    assert 5 not in game.view(0).build_heights


def test_level_two_repeats_for_a_seed_and_is_another_player():
    game, deep = Game(Rules(stock_size=8), seed=4), load("champion(level=2)")
    games = []
    for agent in (deep, pickle.loads(pickle.dumps(deep)), load("champion")):
        agent.reset(1)
        games.append(agent.rollout(game).to_dict())
    assert games[0] == games[1] != games[2]


def test_level_two_plays_legally_with_partners_and_hidden_discards():
    rules = Rules(players=4, partners=True, visible_discards="top", stock_size=3)
    game, deep = Game(rules, seed=1), load("champion(level=2)")
    while not game.is_over:
        game.step(deep.act(game.view(game.current_player)))
    assert game.ending == "won"


def test_an_unknown_level_is_refused():
    with pytest.raises(SkipBoError, match="level must be a whole number from 1 to 2"):
        load("champion(level=3)")


def test_it_is_an_opponent_in_the_gymnasium_environment():
    env = gymnasium.make("SkipBo-v0", opponents="champion")
    env.reset(seed=0)
    done = False
    while not done:
        _, reward, done, _, _ = env.step(np.flatnonzero(env.action_masks())[-1])
    assert reward == -1


def test_the_recipe_learns_to_beat_greedy_from_nothing(tmp_path):
    run = train(tmp_path / "run", steps=900, games_per_update=20, tables=[{}], learning_rate=2e-3)
    untrained = train(tmp_path / "untrained", steps=1, learning_rate=1e-9)
    rules = Rules(stock_size=5)
    result = evaluate([run, untrained], games=400, seed=1, rules=rules)
    assert result.agents[0].ci95[0] > 0.55
    assert evaluate([run, "greedy"], games=400, seed=1, rules=rules).agents[0].ci95[0] > 0.5


def test_the_weights_depend_on_the_seed_and_not_on_threads_breaks_or_a_cluster(tmp_path, cluster):
    whole = wide_layer(train(tmp_path / "whole", threads=1))
    stopped = train(tmp_path / "broken", lambda progress: progress.steps < 24, threads=3)
    assert not stopped.finished
    assert np.array_equal(whole, wide_layer(train(tmp_path / "broken", resume=True, threads=3)))
    assert np.array_equal(whole, wide_layer(train(tmp_path / "far", scheduler=cluster.address)))
    assert not np.array_equal(whole, wide_layer(train(tmp_path / "other", seed=1)))


def test_weights_of_the_first_encoding_still_play_the_same_game():
    game = load(SAMPLES / "value_v1.safetensors").rollout(Game(seed=0))
    assert (game.turn, game.view(0).stock_sizes) == (129, (0, 8))


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda tensors, about: about.update(encoding="value-9"), "upgrade skipbo"),
        (lambda tensors, about: tensors.pop("heads"), "'heads' is missing"),
        (lambda tensors, about: tensors.update(wide=tensors["wide"][1:]), "wrong shape"),
        (lambda tensors, about: tensors.update(wide=tensors["wide"][:, 1:]), "wrong shape"),
        (lambda tensors, about: tensors.update(wide=np.float32(1)), "wrong shape"),
        (lambda tensors, about: tensors["heads"].fill(6e4), "absurd values"),
    ],
)
def test_mismatched_weights_are_refused(tmp_path, damage, message):
    tensors, about = read_weights(SAMPLES / "value_v1.safetensors")
    damage(tensors, about)
    write_weights(tmp_path / "bad.safetensors", tensors, about)
    with pytest.raises(SkipBoError, match=message):
        load(tmp_path / "bad.safetensors")


@pytest.mark.parametrize("nodes", [2, 60])
def test_the_learner_trains_under_every_mix_of_house_rules(nodes, tmp_path):
    tables = [rules.to_dict() for rules in house_mixes(24, seed=5)]
    settings = {"encoding": 2, "remove_luck": True, "window": 0.8, "exploration": 0.1}
    assert train(tmp_path, tables=tables, nodes=nodes, **settings).finished


@pytest.mark.parametrize(
    ("preset", "steps", "games"), [("mini", 1200, 1000), ("spite_and_malice", 360, 300)]
)
def test_the_value_recipe_beats_the_planner_under_a_preset(preset, steps, games, tmp_path):
    changes = {"rules.preset": preset, "steps": steps, "evaluation.games": 2}
    run = skipbo_train.train("value", tmp_path, changes, quiet=True)
    agents = [str(run.folder / "last.safetensors"), "planner"]
    result = evaluate(agents, games=games, seed=1, rules=Rules.preset(preset))
    assert result.agents[0].ci95[0] > 0.5


def test_a_scale_for_random_weights_is_refused_with_given_ones(tmp_path):
    with pytest.raises(SkipBoError, match="start_scale is for random weights"):
        train(tmp_path, start_from="champion", units=192, start_scale=2)
