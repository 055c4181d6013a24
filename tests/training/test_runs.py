import gc
import json
import pickle
import shlex
import tracemalloc

import pytest
from PIL import Image
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator
from training_helpers import ROLLOUT, TINY, flags, log_of, weights_in

import skipbo_agents
from skipbo_agents.weights import read_weights
from skipbo_env import Game, Rules, SkipBoError
from skipbo_train import train
from skipbo_train.run.recipe import read_recipe

PLUG_INS = """
import numpy as np
import torch
from gymnasium.spaces import Box
from sb3_contrib.common.maskable.policies import MaskableActorCriticPolicy

from skipbo_env import Observation

heights = Observation(lambda view: np.float32(view.build_heights), Box(0, 13, (4,)))


def seven(before, after):
    return 7


class Thin(MaskableActorCriticPolicy):
    def __init__(self, *arguments, width, **options):
        super().__init__(*arguments, net_arch=[width], **options)
        self.register_buffer("mark", torch.ones(1))
"""


def test_a_runs_folder_holds_its_recipe_logs_curve_and_best_agent(skipbo, tmp_path, monkeypatch):
    out, settings = tmp_path / "my rün", {**TINY, "evaluation.every": ROLLOUT}
    outcome = skipbo("train", "quick", "--out", out, "--seed", 5, *flags(settings))
    assert outcome.status == 0
    assert "skipbo eval" in outcome.stdout
    assert outcome.stderr.count("against greedy") == 4
    assert read_recipe(out).all_rules() == [Rules(stock_size=3, max_turns=12)]
    assert (read_recipe(out).seed, read_recipe(out).steps) == (5, 4 * ROLLOUT)
    about = json.loads((out / "run.json").read_text(encoding="utf-8"))
    assert about["seed"] == 5
    assert {"skipbo", "torch", "python"} <= set(about["versions"])
    scores = [float(row["score/greedy"]) for row in log_of(out)]
    events = EventAccumulator(str(out)).Reload().Scalars("score/greedy")
    assert [event.step for event in events] == [ROLLOUT * n for n in (1, 2, 3, 4)]
    assert [event.value for event in events] == pytest.approx(scores)
    with Image.open(out / "curve.png") as curve:
        assert curve.format == "PNG"
    best = read_weights(out / "best.safetensors")[1]
    assert (best["score"], best["recipe"]["seed"]) == (max(scores), 5)
    for name in ("load", "loads", "Unpickler"):
        monkeypatch.delattr(pickle, name)
    agent = skipbo_agents.load(out)
    monkeypatch.undo()
    assert agent.act(Game(seed=0).view(0)) in Game(seed=0).legal_actions()


def test_the_suggested_evaluation_plays_at_the_runs_own_table(skipbo, tmp_path):
    table = {"rules.players": 4, "rules.partners": True, "rules.deck": "two_decks", "steps": 1}
    said = skipbo("train", "quick", "--out", tmp_path / "run", *flags({**TINY, **table})).stdout
    command = shlex.split(said[said.index("skipbo eval") :].replace("2000", "4"))[1:]
    played = json.loads(skipbo(*command, "--json").stdout)["rules"]
    assert [Rules.from_dict(played)] == read_recipe(tmp_path / "run").all_rules()


def test_out_never_overwrites_a_run_or_a_users_file(tmp_path):
    train("quick", tmp_path / "run", TINY, lambda progress: False)
    before = weights_in(tmp_path / "run")
    with pytest.raises(SkipBoError, match="already holds a run; add --resume"):
        train("quick", tmp_path / "run", TINY)
    assert weights_in(tmp_path / "run") == before
    (tmp_path / "recipe.toml").write_text("# mine")
    with pytest.raises(SkipBoError, match=r"already has a recipe\.toml"):
        train("quick", tmp_path, TINY, resume=True)
    with pytest.raises(SkipBoError, match="is a file"):
        train("quick", tmp_path / "recipe.toml", TINY)


def test_a_folder_in_use_is_refused(tmp_path):
    def intrude(progress):
        with pytest.raises(SkipBoError, match="another run is using"):
            train("quick", tmp_path, TINY, resume=True)
        return False

    assert train("quick", tmp_path, TINY, intrude).steps == ROLLOUT


def test_a_callback_sees_the_scores_and_can_stop_the_run(tmp_path):
    told = []

    def stop_at_the_first_score(progress):
        told.append(progress)
        return None if progress.score is None else False

    run = train("quick", tmp_path, {**TINY, "evaluation.every": 500}, stop_at_the_first_score)
    assert [(one.steps, bool(one.scores)) for one in told] == [(256, False), (512, True)]
    assert (run.steps, run.finished, run.best_score) == (512, False, told[1].scores["greedy"])
    assert told[1].metrics["train/learning_rate"] < told[0].metrics["train/learning_rate"]


def test_updates_leave_no_observations_for_the_garbage_collector(tmp_path):
    held = []
    settings = {**TINY, "n_envs": 256, "n_steps": 2, "steps": 12 * 512, "checkpoint_every": 10**9}

    def weigh(progress):
        if not tracemalloc.is_tracing():
            tracemalloc.start()
        held.append(tracemalloc.get_traced_memory()[0])
        return len(held) < 10

    gc.disable()
    try:
        train("quick", tmp_path, settings, weigh)
    finally:
        gc.enable()
        tracemalloc.stop()
    assert held[-1] - held[2] < 4_000_000  # one step's observations are 1.7 MB


def test_opponents_that_win_are_drawn_more_often(tmp_path):
    told, league = [], {"opponents": "random,planner", "n_envs": 128, "rules.max_turns": 2000}
    train("quick", tmp_path, {**TINY, **league, "steps": 12_000}, told.append)
    last = told[-1].metrics
    assert last["league/win_rate/planner"] < last["league/win_rate/random"]
    assert last["league/share/planner"] > 0.55


def test_snapshots_lag_behind_the_learner(tmp_path):
    train("selfplay", tmp_path, {**TINY, "snapshot_every": 3 * ROLLOUT})
    saved = read_weights(tmp_path / "checkpoint.safetensors")[0]
    owners = ("policy", "league/past_0", "league/past_1")
    assert len({saved[f"learner/{owner}/actor.0.weight"].tobytes() for owner in owners}) == 3


def test_multiplayer_trains_one_network_at_every_table(tmp_path):
    run = train("multiplayer", tmp_path, {**TINY, "steps": 1})
    scored = [key for key in log_of(tmp_path)[0] if key.startswith("score/")]
    assert len(scored) == 6
    assert "score/greedy, 4 partners" in scored
    assert run.finished


def test_the_baseline_plays_only_its_own_table_size(tmp_path):
    agent = skipbo_agents.load(train("baseline", tmp_path, {**TINY, "steps": 1}))
    with pytest.raises(SkipBoError, match="trained for 2 players, and the table has 3"):
        agent.act(Game(Rules(3), seed=0).view(0))


def test_a_run_can_start_from_another(tmp_path):
    still = {**TINY, "steps": 1, "learning_rate": 1e-30}
    train("selfplay", tmp_path / "a", {**still, "start_from": "ppo"})
    first = read_weights(tmp_path / "a" / "best.safetensors")[0]["actor.0.weight"]
    assert first == pytest.approx(skipbo_agents.load("ppo").tensors["actor.0.weight"])
    with pytest.raises(SkipBoError, match="start_from: the weights don't fit"):
        train("quick", tmp_path / "b", {**still, "start_from": tmp_path / "a"})
    assert train("quick", tmp_path / "b", still).finished  # the failure left no run behind


def test_an_own_observation_reward_and_policy_plug_in(tmp_path):
    (tmp_path / "mine.py").write_text(PLUG_INS)
    recipe = tmp_path / "mine.toml"
    recipe.write_text(
        'observation = "mine.py:heights"\nreward = "mine.py:seven"\npolicy = "mine.py:Thin"\n'
        'policy_kwargs = { width = 5 }\nopponents = ["current"]'
    )
    run = train(recipe, tmp_path / "run", TINY)
    last = log_of(run.folder)[-1]
    mean_length = float(last["rollout/ep_len_mean"])
    assert float(last["rollout/ep_rew_mean"]) == pytest.approx(7 * mean_length, rel=1e-4)
    tensors = read_weights(run.folder / "best.safetensors")[0]
    assert tensors["mlp_extractor.policy_net.0.weight"].shape == (5, 4)
    assert "mark" in tensors
    assert skipbo_agents.load(run).act(Game(seed=0).view(0)) in Game(seed=0).legal_actions()


def nothing(before, after):
    return 0


def test_a_plug_in_may_be_an_object_with_a_name(tmp_path):
    train("quick", tmp_path, {**TINY, "reward": nothing})
    assert read_recipe(tmp_path).reward == f"{__name__}:nothing"
    assert log_of(tmp_path)[-1]["rollout/ep_rew_mean"] == "0"
    with pytest.raises(SkipBoError, match="has no name"):
        train("quick", tmp_path / "b", {"reward": lambda before, after: 0})


@pytest.mark.parametrize("key", ["observation", "reward", "policy"])
def test_a_plug_in_of_the_wrong_kind_is_refused(tmp_path, key):
    with pytest.raises(SkipBoError, match=f"math:pi is not an? {key}"):
        train("baseline", tmp_path, {**TINY, key: "math:pi"})
