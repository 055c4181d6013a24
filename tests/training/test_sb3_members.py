"""What SB3's base classes and wrappers offer takes effect, or is refused."""

import copy

import gymnasium
import numpy as np
import pytest
import torch
from helpers import discard, position
from sb3_contrib import MaskablePPO
from sb3_contrib.common.maskable.utils import get_action_masks
from stable_baselines3.common.torch_layers import NatureCNN
from stable_baselines3.common.vec_env import (
    VecCheckNan,
    VecFrameStack,
    VecNormalize,
    VecVideoRecorder,
)

import skipbo_agents
from skipbo_env import Game, Observation, SkipBoError, encode
from skipbo_train import PPO_DEFAULTS, MovePolicy, PlanePolicy, make_vec_env

SMALL = {**PPO_DEFAULTS, "n_steps": 4, "batch_size": 16, "seed": 0}


def step(vec):
    return vec.step(get_action_masks(vec).argmax(axis=1))


def views(vec):
    return [
        game.view(seat) for game, seat in zip(*map(vec.get_attr, ("game", "seat")), strict=True)
    ]


def test_options_apply_to_the_next_reset_only():
    game, vec = position(hand=[7, 8]), VecCheckNan(make_vec_env(3, seed=0))
    there = encode(game.view(0), "moves")
    vec.set_options({"position": game})
    game.step(discard(7))
    assert [np.array_equal(row, there) for row in vec.reset()] == [True] * 3
    assert [np.array_equal(row, there) for row in vec.reset()] == [False] * 3
    vec.set_options([{}, {"position": position(hand=[7, 8]).to_dict()}, {}])
    assert [np.array_equal(row, there) for row in vec.reset()] == [False, True, False]
    infos = vec.unwrapped.reset_infos
    assert np.array_equal([info["action_mask"] for info in infos], get_action_masks(vec))
    assert [info["seat"] for info in infos] == vec.get_attr("seat")


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ([{}], "2 games and 1 sets"),
        ({"stock_size": 5}, "pass it when you make"),
        ({"opponents": "random"}, "pass it when you make"),
        ({"positon": None}, "did you mean"),
    ],
)
def test_options_that_could_do_nothing_are_refused(options, message):
    with pytest.raises(SkipBoError, match=message):
        make_vec_env(2).set_options(options)


@pytest.mark.parametrize(
    ("change", "changed"),
    [
        (lambda vec: vec.set_attr("opponents", "blocker"), [0, 1, 2]),
        (lambda vec: setattr(vec, "opponents", "blocker"), [0, 1, 2]),
        (lambda vec: vec.set_attr("opponents", "blocker", indices=np.int64(1)), [1]),
        (
            lambda vec: vec.env_method("set_wrapper_attr", "opponents", "blocker", indices=[0, -1]),
            [0, 2],
        ),
    ],
)
def test_new_opponents_play_from_each_rows_next_deal(change, changed):
    vec, met = make_vec_env(3, seed=0, max_turns=4), [[], [], []]
    vec.reset()
    change(vec)
    expected = ["blocker" if row in changed else "greedy" for row in range(3)]
    assert vec.get_attr("opponents") == expected
    while min(map(len, met)) < 2:
        for row, info in enumerate(step(vec)[3]):
            met[row] += [info["opponents"]] if info else []
    assert [row[:2] for row in met] == [["greedy", name] for name in expected]


@pytest.mark.parametrize("name", ["stock_size", "rules", "reward", "seat", "opponent", "position"])
def test_an_attribute_that_cannot_change_is_refused(name):
    with pytest.raises(SkipBoError, match="all but `opponents` is fixed"):
        make_vec_env(2).set_attr(name, 1)


def test_attributes_and_methods_go_by_row():
    vec = make_vec_env(4, seed=0)
    vec.reset()
    vec.set_attr("note", "all")
    with pytest.raises(SkipBoError, match="set it for all"):
        vec.set_attr("note", "one", indices=2)
    assert vec.get_attr("note") == ["all"] * 4
    assert (vec.has_attr("note"), vec.has_attr("other")) == (True, False)
    masks = [view.action_mask for view in views(vec)]
    assert np.array_equal(vec.env_method("action_masks", indices=[3, 0]), [masks[3], masks[0]])
    assert np.array_equal(vec.get_attr("action_masks", 2)[0](), masks[2])
    with pytest.raises(IndexError):
        vec.get_attr("rules", 4)
    with pytest.raises(AttributeError, match="call it on the vector environment"):
        vec.env_method("reset", indices=0)
    assert np.array_equal(step(copy.deepcopy(vec))[0], step(vec)[0])


def test_max_episode_steps_truncates_with_the_live_position():
    limited, free = (make_vec_env(2, seed=0, max_episode_steps=steps) for steps in (3, None))
    limited.reset(), free.reset()
    for _ in range(3):
        (_, _, dones, infos), seen = step(limited), step(free)[0]
    assert dones.all()
    assert [(info["TimeLimit.truncated"], info["episode"]["l"]) for info in infos] == [
        (True, 3)
    ] * 2
    assert np.array_equal([info["terminal_observation"] for info in infos], seen)
    assert not step(limited)[2].any()


def test_each_render_mode_draws(capsys):
    vec = make_vec_env(2, seed=0, render_mode="rgb_array")
    vec.reset()
    assert np.array_equal(vec.render(), np.concatenate(vec.get_images()))
    vec.set_attr("render_mode", "ansi")
    text = vec.render()
    assert text.count("learner") >= 2
    with pytest.raises(SkipBoError, match="rgb_array"):
        vec.get_images()
    vec.render_mode = "human"
    vec.render()
    assert capsys.readouterr().out.strip() == text.strip()


def test_sb3_records_a_video(tmp_path):
    vec = make_vec_env(1, seed=0, render_mode="rgb_array")
    recorder = VecVideoRecorder(vec, str(tmp_path), lambda step: step == 0, video_length=2)
    recorder.reset()
    step(recorder), step(recorder)
    assert recorder.frames_per_sec == 2
    assert next(tmp_path.glob("*.mp4")).stat().st_size > 1000


def test_a_stack_of_frames_trains_but_is_no_agent():
    vec = VecCheckNan(VecFrameStack(make_vec_env(4, observation="planes", max_turns=2), 2))
    model = MaskablePPO("MlpPolicy", vec, **SMALL).learn(32)
    assert model.ep_info_buffer
    with pytest.raises(SkipBoError, match="reads none of the observations"):
        skipbo_agents.as_agent(model)


@pytest.mark.parametrize("settings", [SMALL, {**SMALL, "rollout_buffer_class": None}])
def test_a_model_trains_and_plays_on_normalised_observations(settings, tmp_path):
    vec = VecNormalize(VecCheckNan(make_vec_env(16, observation="planes", seed=0)))
    model = MaskablePPO("MlpPolicy", vec, **settings).learn(1)
    stored = model.rollout_buffer.observations
    assert (stored != stored.round()).mean() > 0.1
    seen, masks = vec.reset(), get_action_masks(vec)
    expected, raw = (
        model.predict(rows, action_masks=masks, deterministic=True)[0].tolist()
        for rows in (seen, vec.get_original_obs())
    )
    assert expected != raw
    model.save(tmp_path / "model"), vec.save(tmp_path / "statistics.pkl")
    again = VecNormalize.load(tmp_path / "statistics.pkl", make_vec_env(1, observation="planes"))
    for one in (model, MaskablePPO.load(tmp_path / "model", again)):
        agent = copy.deepcopy(skipbo_agents.as_agent(one))
        assert [agent.act(view) for view in views(vec)] == expected
    for bare in (tmp_path / "model.zip", MaskablePPO.load(tmp_path / "model")):
        with pytest.raises(SkipBoError, match=r"rescaled observations.*VecNormalize\.load"):
            skipbo_agents.as_agent(bare)


@pytest.mark.parametrize("observation", ["planes", "moves", "features"])
@pytest.mark.parametrize("buffer", [None, SMALL["rollout_buffer_class"]])
def test_sb3_stores_normalised_observations_uncut(observation, buffer):
    vec, seen = VecNormalize(make_vec_env(4, observation=observation, seed=0)), []
    model = MaskablePPO("MlpPolicy", vec, **{**SMALL, "rollout_buffer_class": buffer})
    model.learn(1, lambda local, _: seen.append(local["obs_tensor"].numpy()) or True)
    assert np.array_equal(
        model.rollout_buffer.observations, np.stack(seen, 1).reshape(16, *seen[0].shape[1:])
    )


def test_a_plane_policy_refuses_normalised_observations():
    with pytest.raises(SkipBoError, match="norm_obs=False"):
        MaskablePPO(
            PlanePolicy, VecNormalize(make_vec_env(4, observation="planes")), **SMALL
        ).learn(1)


def test_move_policy_takes_normalised_rewards_but_not_observations(tmp_path):
    with pytest.raises(SkipBoError, match="norm_obs=False"):
        MaskablePPO(MovePolicy, VecNormalize(make_vec_env(4)), **SMALL).learn(1)
    model = MaskablePPO(MovePolicy, VecNormalize(make_vec_env(4), norm_obs=False), **SMALL)
    model.learn(1).save(tmp_path / "model")
    view = Game(seed=0).view(0)
    assert skipbo_agents.load(tmp_path / "model.zip").act(view) in view.legal_actions


def test_a_dict_of_observations_needs_sb3s_own_buffer():
    space = gymnasium.spaces.Dict(seat=gymnasium.spaces.Discrete(2))
    vec = make_vec_env(2, observation=Observation(lambda view: {"seat": view.seat}, space))
    with pytest.raises(SkipBoError, match="'rollout_buffer_class': None"):
        MaskablePPO("MultiInputPolicy", vec, **SMALL)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"features_extractor_class": NatureCNN}, "never call"),
        ({"net_arch": {"qf": [4]}}, "pi and"),
    ],
)
def test_move_policy_refuses_arguments_that_it_would_ignore(arguments, message):
    with pytest.raises(SkipBoError, match=message):
        MaskablePPO(MovePolicy, make_vec_env(4), policy_kwargs=arguments, **SMALL)


@pytest.fixture
def policy_and_step():
    vec = make_vec_env(16, seed=0)
    arguments = {"net_arch": [8], "activation_fn": torch.nn.Tanh, "ortho_init": False}
    policy = MaskablePPO(MovePolicy, vec, policy_kwargs=arguments, **SMALL).policy
    return policy, torch.tensor(vec.reset()), torch.tensor(get_action_masks(vec))


def test_move_policy_without_masks_weighs_only_the_legal_moves(policy_and_step):
    policy, seen, masks = policy_and_step
    actions, _, log_prob = policy(seen)
    assert masks[range(16), actions].all()
    unmasked = torch.ones(16, 105)  # what the buffer holds under learn(use_masking=False)
    torch.testing.assert_close(policy.evaluate_actions(seen, actions, unmasked)[1], log_prob)


def test_move_policy_is_saved_by_itself(policy_and_step, tmp_path):
    policy, seen, _ = policy_and_step
    policy.save(tmp_path / "policy.pt")
    torch.testing.assert_close(
        MovePolicy.load(tmp_path / "policy.pt")(seen, True), policy(seen, True)
    )


@pytest.mark.filterwarnings("ignore::torch.jit.TracerWarning", "ignore:.*torch.jit")
@pytest.mark.skipif(not hasattr(torch.jit, "trace"), reason="newer torch has no tracer")
def test_a_traced_move_policy_plays_alike_for_any_number_of_games(policy_and_step):
    policy, seen, masks = policy_and_step
    masks[range(16), policy(seen, True)[0]] = False
    policy.requires_grad_(False)
    traced = torch.jit.trace(lambda *pair: policy(pair[0], True, pair[1]), (seen[:2], masks[:2]))
    torch.testing.assert_close(traced(seen, masks), policy(seen, True, masks))
