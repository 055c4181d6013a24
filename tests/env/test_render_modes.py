import gymnasium
import numpy as np
import pytest
from env_helpers import RULE_SETS, eager
from pettingzoo.test import render_test

from skipbo_env import env
from skipbo_env.render import render_image, render_text

NAMES = ["player_0", "player_1"]


@pytest.mark.parametrize("rules", RULE_SETS.values(), ids=RULE_SETS)
def test_pettingzoo_accepts_every_mode(rules):
    render_test(lambda render_mode: env(rules=rules, render_mode=render_mode))


@pytest.mark.parametrize(("mode", "draw"), [("ansi", render_text), ("rgb_array", render_image)])
@pytest.mark.parametrize(("view", "seat"), [(None, 1), (0, 0), ("all_seeing", None)])
def test_the_table_is_drawn_for_one_seat_unless_asked_by_name(mode, draw, view, seat):
    aec = env(render_mode=mode, render_view=view)
    aec.reset(seed=0)
    aec.step(aec.game.legal_actions()[-1])
    assert np.array_equal(
        aec.render(), draw(aec.game if seat is None else aec.game.view(seat), NAMES)
    )


@pytest.mark.parametrize("view", [None, "all_seeing"])
def test_gymnasium_draws_what_the_learner_sees(view):
    gym = gymnasium.make("SkipBo-v0", render_mode="ansi", render_view=view)
    seed = next(seed for seed in range(99) if gym.reset(seed=seed)[1]["seat"] == 1)
    shown = gym.game if view else gym.game.view(1)
    assert gym.render() == render_text(shown, ["seat 0", "learner"])
    vector = gymnasium.make_vec("SkipBo-v0", 1, render_mode="ansi", render_view=view)
    vector.reset(seed=seed)
    assert vector.render() == (gym.render(),)


def test_human_mode_prints_after_each_reset_and_step(capsys):
    aec, gym = env(render_mode="human"), gymnasium.make("SkipBo-v0", render_mode="human")
    for environment in (aec, gym):
        environment.reset(seed=0)
        environment.step(environment.game.legal_actions()[-1])
        assert capsys.readouterr().out.count("to move") == 2


def test_rendering_with_no_mode_says_so():
    aec = env()
    aec.reset()
    with pytest.warns(UserWarning, match="needs a render_mode"):
        assert aec.render() is None


def test_record_video_films_an_episode(tmp_path):
    gym = gymnasium.make("SkipBo-v0", render_mode="rgb_array", max_turns=3)
    filmed, over = gymnasium.wrappers.RecordVideo(gym, tmp_path / "films"), False
    info = filmed.reset(seed=0)[1]
    while not over:
        *_, over, info = filmed.step(eager(info["action_mask"], np.random.default_rng(0)))
    filmed.close()
    (film,) = (tmp_path / "films").glob("*.mp4")
    assert film.stat().st_size > 1000
