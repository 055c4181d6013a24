"""Matches, partners, curricula, watched opponents and kept agents, from recipes."""

import os
import sys
from types import SimpleNamespace

import numpy as np
import pytest
from gymnasium.spaces import Box
from sb3_contrib import MaskablePPO
from training_helpers import ROLLOUT, ROOT, TINY, flags, log_of, weights_in

import skipbo_agents
from skipbo_agents.weights import read_weights
from skipbo_env import Game, Observation, Rules, SkipBoError
from skipbo_train import PPO_DEFAULTS, MovePolicy, make_vec_env, train
from skipbo_train.run import learner
from skipbo_train.run.recipe import parse_settings, read_recipe, shipped_recipes
from skipbo_train.run.settings import Recipe

TEAMS = {"rules.players": 4, "rules.partners": True}
MATCH = {"match": True, "rules.stock_size": 1, "rules.target": 2, "rules.max_rounds": 4}
STAGES = [
    {"until": ROLLOUT, "rules": {"stock_size": 2, "players": 3}, "opponents": ["random", "past"]},
    {"until": 2 * ROLLOUT - 5, "opponents": "blocker"},
]
LATER = {"until": 1e5, "rules": {"players": 3}}
STOCKS = Observation(lambda view: np.array(view.stock_sizes, np.int8), Box(0, 99, (2,), np.int8))
HERE, FOR_TWO = __name__, f"{ROOT}/tests/training/bot_for_two.py:act"
seen = []


def noting_reward(before, after):
    seen.append(after)
    return 0


def noting_partner(view):
    seen.append(("partner", view))
    return view.legal_actions[0]


def noting_rival(view):
    seen.append(("rival", view))
    return view.legal_actions[0]


@pytest.fixture(autouse=True)
def nothing_seen():
    seen.clear()


def outcome_of(folder):
    kept = {path.name: weights_in(path.parent, path.name) for path in folder.glob("kept/*")}
    return weights_in(folder), weights_in(folder, "best.safetensors"), log_of(folder), kept


@pytest.mark.parametrize(
    ("recipe", "study"),
    [
        ("baseline", {**MATCH, "policy": "plane", "opponents": "greedy,current"}),
        ("quick", {**TEAMS, "partner": "current", "opponents": "greedy,random"}),
        ("quick", {"stages": STAGES, "keep_every": 300, "evaluation.watch": "planner"}),
    ],
)
def test_a_study_that_stops_after_every_update_ends_as_an_unbroken_one(tmp_path, recipe, study):
    whole = train(recipe, tmp_path / "whole", {**TINY, **study}).folder
    for _ in range(4):
        run = train(whole, tmp_path / "broken", callback=lambda progress: False, resume=True)
    assert run.finished
    assert outcome_of(run.folder) == outcome_of(whole)


def test_a_match_is_trained_and_scored_as_a_match(skipbo, tmp_path):
    settings = {**TINY, **MATCH, "reward": f"{HERE}:noting_reward", "evaluation.games": 20}
    assert "--match" in skipbo("train", "baseline", "--out", tmp_path, *flags(settings)).stdout
    assert any(any(view.totals) for view in seen)
    rules = read_recipe(tmp_path).all_rules()[0]
    score = skipbo_agents.evaluate([tmp_path, "greedy"], 20, 0, rules, match=True, deals="periodic")
    assert float(log_of(tmp_path)[-1]["score/greedy"]) == pytest.approx(score.agents[0].score)


@pytest.mark.parametrize("players", [4, 6])
def test_the_partner_takes_the_seat_across(tmp_path, players):
    names = {"partner": f"{HERE}:noting_partner", "opponents": f"{HERE}:noting_rival"}
    one_game = {"n_envs": 1, "n_steps": 12, "rules.max_turns": 200}
    settings = {**TINY, **TEAMS, **names, **one_game, "rules.players": players}
    settings |= {"reward": f"{HERE}:noting_reward", "rules.stock_size": 15}
    train("quick", tmp_path, {**settings, "steps": 24}, lambda progress: False)
    seat = next(one.seat for one in seen if not isinstance(one, tuple))
    offsets = {(one[0], (one[1].seat - seat) % players) for one in seen if isinstance(one, tuple)}
    across = players // 2
    assert offsets == {("partner" if n == across else "rival", n) for n in range(1, players)}


def test_the_evaluation_seats_the_same_partner(tmp_path):
    long = {"rules.max_turns": 200, "evaluation.games": 40, "steps": 1}
    run = train("quick", tmp_path, {**TINY, **TEAMS, **long, "partner": "blocker"})
    rules = read_recipe(tmp_path).all_rules()[0]
    with_it, with_itself = (
        skipbo_agents.evaluate(agents, 40, 0, rules, deals="periodic").agents[0]
        for agents in ([run, "greedy", "blocker", "greedy"], [run, "greedy"])
    )
    assert with_it.wins != with_itself.wins
    assert run.best_score == pytest.approx((with_it.wins + with_it.draws / 2) / 40)


def test_each_stage_has_its_own_rules_and_opponents(tmp_path):
    told = []

    def note(progress):
        met = [key.rpartition("/")[2] for key in progress.metrics if "league/share" in key]
        told.append((progress.metrics["stage"], {view.rules for view in seen}, met))
        seen.clear()

    settings = {**TINY, "stages": STAGES, "snapshots": 1, "reward": noting_reward}
    train("quick", tmp_path, {**settings, "steps": 3 * ROLLOUT}, note)
    own = {Rules(stock_size=3, max_turns=12)}
    assert told == [
        (1, {Rules(3, stock_size=2, max_turns=12)}, ["random", "past_0"]),
        (2, own, ["blocker"]),
        (3, own, ["greedy"]),
    ]


def test_stages_are_read_as_people_type_them(tmp_path):
    (tmp_path / "typed.toml").write_text(
        '[[Stages]]\nUntil = "1e5"\nopponents = "Current, random"\n[Stages.rules]\nStock-Size = 5.0'
    )
    text = 'stages=[{until=100_000, rules={stock_size=5}, opponents=["current", "random"]}]'
    clean = read_recipe("quick", parse_settings([text])).stages
    assert read_recipe(tmp_path / "typed.toml").stages == clean


def test_watched_opponents_are_logged_and_pick_nothing(tmp_path):
    told, often = [], {**TINY, "evaluation.every": ROLLOUT}
    plain = train("quick", tmp_path / "plain", often)
    run = train("quick", tmp_path / "run", {**often, "evaluation.watch": ["random"]}, told.append)
    assert outcome_of(run.folder)[:2] == outcome_of(plain.folder)[:2]
    assert run.best_score == plain.best_score == max(progress.score for progress in told)
    logged = [float(row["score/random"]) for row in log_of(run.folder)]
    assert logged == [progress.watched["random"] for progress in told]


def test_features_need_no_padding_for_tables_of_several_sizes(tmp_path):
    tables = [{"players": 2}, {"players": 3}]
    run = train("baseline", tmp_path, {**TINY, "observation": "features", "tables": tables})
    view = Game(Rules(players=3), seed=0).view(0)
    assert skipbo_agents.load(run).act(view) in view.legal_actions


def test_kept_agents_are_the_runs_past_selves(tmp_path):
    then = {}

    def note(progress):
        then[f"{progress.steps}.safetensors"] = weights_in(tmp_path)

    train("quick", tmp_path, {**TINY, "keep_every": 400}, note)
    kept = outcome_of(tmp_path)[3]
    assert kept == {name: then[name] for name in ("512.safetensors", "1024.safetensors")}
    view = Game(seed=0).view(0)
    assert skipbo_agents.load(tmp_path / "kept/512.safetensors").act(view) in view.legal_actions


@pytest.mark.parametrize(
    ("recipe", "keys", "message"),
    [
        ("quick", {"match": True}, "must see the totals"),
        ("baseline", {"match": True, "observation": "features"}, "features has none"),
        ("quick", {"policy": "plane"}, "set observation=planes"),
        ("quick", {"partner": "current"}, "needs a table with partners"),
        ("quick", {**TEAMS, "partner": "Past"}, "past is several"),
        ("quick", {**TEAMS, "partner": "gredy"}, "did you mean 'greedy'"),
        ("quick", {"evaluation.watch": "champin"}, "did you mean 'champion'"),
        ("baseline", {"stages": [{"until": 9, "rules": {"players": 3}}]}, "shape.*pad_seats"),
        ("quick", {"stages": [{"until": 9, "rules": {"stock_size": 99}}]}, "stage 1: .*stock_size"),
        ("quick", {"stages": [{"until": 9}, {"until": 1e6, "opponents": "gredy"}]}, "'greedy'"),
        ("quick", {"stages": [{"until": 9, "opponents": []}]}, "opponents needs an agent"),
        (
            "quick",
            {"stages": [{"until": 9, "gamma": 0.9}]},
            "unknown key 'gamma'.*until, rules, opponents",
        ),
        ("quick", {"stages": [{"until": 9, "stock_size": 5}]}, "unknown key 'stock_size'"),
        ("quick", {"stages": "[{until=9, opponents=[random]}]"}, "takes TOML tables"),
        ("quick", {"policy_kwargs.channels": 8}, "did you mean 'policy_kwargs'"),
        ("quick", {**TINY, "stages": [{"until": 9, "rules": {"preset": "short"}}]}, "its preset"),
        (
            "quick",
            {
                "stages": [
                    {"until": 9},
                    LATER | {"opponents": FOR_TWO},
                ]
            },
            "3 players",
        ),
        ("baseline", {"stages": [{"until": 9}, LATER], "observation": f"{HERE}:STOCKS"}, "shape"),
        ("quick", {"stages": [{"rules": {}}]}, "until is missing"),
        ("quick", {"stages": [{"until": 2e5}, {"until": 1e5}]}, "stage 2 would never.*its until"),
        ("quick", {"stages": [{"until": 2e6}, {"until": 3e6}]}, "stage 2 would never.*raise steps"),
        *(
            ("champion", {key: 1}, "only to algorithm 'ppo'")
            for key in ("match", "partner", "stages")
        ),
    ],
)
def test_a_key_that_cannot_apply_is_refused_before_anything_is_made(
    tmp_path, recipe, keys, message
):
    with pytest.raises(SkipBoError, match=message):
        train(recipe, tmp_path / "run", keys)
    assert not (tmp_path / "run").exists()


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"rules.target": 7}, "only in a match"),
        ({"actor": [8], "policy_kwargs": {"net_arch": [4]}}, "replaces actor"),
    ],
)
def test_a_key_that_looks_like_a_slip_gets_a_warning(tmp_path, keys, message):
    with pytest.warns(UserWarning, match=message):
        train("quick", tmp_path, {**TINY, "steps": 1, **keys})


@pytest.mark.parametrize("name", shipped_recipes())
def test_no_shipped_recipe_looks_like_a_slip(name):
    assert list(read_recipe(name).doubts()) == []


def test_a_bot_beside_the_recipe_is_found_wherever_it_is_named(tmp_path):
    (tmp_path / "beside.py").touch()
    (tmp_path / "r.toml").write_text(
        'evaluation.watch = ["beside.py:a"]\n'
        'stages = [{until = 9, opponents = {"beside.py:b" = 2}}]'
    )
    names = read_recipe(tmp_path / "r.toml").agent_names()
    assert {f"{tmp_path / 'beside.py'}:{name}" for name in "ab"} < set(names)


def test_a_network_that_does_not_fit_a_later_stage_is_refused_at_once(tmp_path):
    flat = train("baseline", tmp_path / "flat", {**TINY, "steps": 1})
    stages = [{"until": 1}, {"until": 1e9, "rules": {"players": 3}, "opponents": [flat.folder]}]
    with pytest.raises(SkipBoError, match="trained for 2 players"):
        train("quick", tmp_path / "run", {**TINY, "stages": stages})
    assert not (tmp_path / "run").exists()


def test_a_run_starts_from_a_zip_with_the_same_layers(tmp_path):
    model = MaskablePPO(MovePolicy, make_vec_env(2), **PPO_DEFAULTS)
    model.save(tmp_path / "model")
    still = {**TINY, "steps": 1, "learning_rate": 1e-30, "start_from": tmp_path / "model.zip"}
    tensors, _ = read_weights(train("quick", tmp_path / "run", still).folder / "last.safetensors")
    assert tensors["actor.0.weight"] == pytest.approx(model.policy.actor[0].weight.data)


def test_a_log_that_another_program_holds_does_not_end_the_run(tmp_path, monkeypatch):
    def replace(draft, target, real=os.replace):
        if str(target).endswith("progress.csv"):
            raise PermissionError(13, "in use")
        real(draft, target)

    with monkeypatch.context() as patch:
        patch.setattr(os, "replace", replace)
        with pytest.warns(UserWarning, match=r"progress\.csv can't be updated"):
            assert train("quick", tmp_path, {**TINY, "steps": 1}).finished
    train("quick", tmp_path, resume=True)
    assert len(log_of(tmp_path)) == 1


class Counting:
    """The least that a learner can be: its agent plays the legal action at a growing index."""

    def __init__(self, settings, scheduler=None):
        self.steps = 0

    def update(self):
        self.steps += 1
        return {}

    def state(self):
        return {"steps": np.array([self.steps])}, {}

    weights = state

    def restore(self, state):
        self.steps = int(state[0]["steps"][0])

    def close(self):
        pass


def test_a_new_algorithm_is_one_module_and_one_line(tmp_path, monkeypatch):
    def make_agent(settings, tensors):
        return lambda view: view.legal_actions[tensors["steps"][0] % len(view.legal_actions)]

    module = SimpleNamespace(Settings=Recipe, Learner=Counting, make_agent=make_agent)
    monkeypatch.setitem(sys.modules, "counting", module)
    monkeypatch.setitem(learner.ALGORITHMS, "counting", "counting")
    recipe = {"algorithm": "counting", "steps": 3, "evaluation": {"games": 2}}
    train(recipe, tmp_path, callback=lambda progress: False)
    view = Game(seed=0).view(0)
    assert (
        skipbo_agents.load(train(recipe, tmp_path, resume=True)).act(view) == view.legal_actions[3]
    )
