import copy
import pickle
import warnings

import numpy as np
import pettingzoo
import pytest
from env_helpers import RULE_SETS, eager, play_aec
from helpers import PASS, discard, play, position_dict
from pettingzoo import test as checks
from pettingzoo.test.state_test import test_state as check_state
from pettingzoo.test.state_test import test_state_space as check_state_space

from skipbo_env import Game, IllegalMoveError, Match, Move, Rules, SkipBoError, encode, env

pytestmark = pytest.mark.filterwarnings("error")
NOT_ACTIONS = [PASS, 105, -1, 2**70, 1.0, None, "3", True, [48], np.float32(48)]


def started(seed=0, position=None, **options):
    aec = env(**options)
    aec.reset(seed=seed, options={"position": position})
    return aec


# The checker wants a mask with a legal action even from a seat whose game is over.
@pytest.mark.filterwarnings("ignore:Action mask numpy array is all zeros")
@pytest.mark.parametrize(
    "options",
    [
        {},
        {"players": 6, "observation": "cards", "reward": "progress"},
        {"players": 4, "partners": True, "observation": "moves", "pad_seats": True},
        {"players": 3, "match": True, "reward": "points", "target": 10},
    ],
)
def test_pettingzoo_accepts_it(options):
    if pettingzoo.__version__.startswith("1.27."):  # it warns of any space with a mask
        warnings.filterwarnings("ignore", "Observation (space for each agent|is not a NumPy array)")
    checks.api_test(env(**options), num_cycles=200)
    checks.seed_test(lambda: env(**options), num_cycles=50)


def test_pettingzoo_accepts_the_state():
    aec = env(players=3, illegal="forfeit")
    check_state_space(aec)
    check_state(aec, num_cycles=10)


def test_it_is_in_the_registry():
    aec = pettingzoo.make("aec", "skipbo/skipbo-v0", players=3)
    aec.reset(seed=4)
    assert aec.agents == ["player_0", "player_1", "player_2"]
    assert aec.unwrapped.game.to_dict() == Game(Rules(players=3), seed=4).to_dict()


def test_a_seed_fixes_the_deals_that_follow():
    def deals(aec, seed):
        for given in (seed, None, None):
            aec.reset(seed=given)
            yield aec.game.to_dict()["draw"]

    aec = env()
    first, other, again = (list(deals(aec, seed)) for seed in (1, 2, np.int64(1)))
    assert first == again
    assert len({tuple(draw) for draw in first + other}) == 6


def test_without_a_seed_each_environment_deals_its_own():
    assert started(None).game.to_dict() != started(None).game.to_dict()


def test_any_seat_may_look_but_only_the_mover_has_a_mask():
    aec = started(players=3)
    for seat, agent in enumerate(aec.agents):
        seen = aec.observe(agent)
        assert np.array_equal(seen["observation"], encode(aec.game.view(seat)))
        assert seen["action_mask"].dtype == np.int8
        assert seen["action_mask"].any() == (seat == 0)


def test_a_later_step_leaves_an_observation_alone():
    aec = started()
    seen = aec.last()[0]
    kept = copy.deepcopy(seen)
    play_aec(aec)
    assert all(np.array_equal(seen[key], kept[key]) for key in seen)


@pytest.mark.parametrize("clone", [copy.deepcopy, lambda aec: pickle.loads(pickle.dumps(aec))])
@pytest.mark.parametrize("match", [False, True])
def test_a_copy_keeps_the_position_and_goes_its_own_way(clone, match):
    aec, chance = (
        started(stock_size=8, match=match, target=12, reward="progress"),
        np.random.default_rng(0),
    )
    for _ in range(15):
        aec.step(eager(aec.last()[0]["action_mask"], chance))
    before, other = aec.game.to_dict(), clone(aec)
    played = play_aec(other)
    assert aec.game.to_dict() == before
    assert play_aec(aec) == played
    assert aec.game.to_dict() == other.game.to_dict()
    aec.reset()
    other.reset()
    assert aec.game.to_dict() == other.game.to_dict()


@pytest.mark.parametrize("action", NOT_ACTIONS)
def test_an_illegal_action_raises_and_changes_nothing(action):
    aec = started()
    with pytest.raises(IllegalMoveError):
        aec.step(action)
    assert aec.game.to_dict() == Game(seed=0).to_dict()
    assert play_aec(aec) == play_aec(started())


@pytest.mark.parametrize("action", NOT_ACTIONS)
@pytest.mark.parametrize("match", [False, True])
def test_an_illegal_action_can_forfeit_instead(action, match):
    aec = started(players=4, partners=True, illegal="forfeit", match=match)
    aec.step(action)
    assert list(aec.rewards.values()) == [-0.5, 0.5, -0.5, 0.5]
    assert all(aec.terminations.values())
    assert aec.game.ending == "forfeit"


@pytest.mark.parametrize("kind", [int, np.int64, np.uint8, np.array, Move])
def test_an_action_may_be_any_kind_of_integer_or_a_move(kind):
    aec = started(position=position_dict(hand=[7]))
    aec.step(kind(discard(7)))
    assert aec.agent_selection == "player_1"


def test_a_cut_off_is_a_truncation_that_pays_nothing():
    aec = started(max_turns=1, position=position_dict(hand=[7], max_turns=1))
    aec.step(discard(7))
    assert all(aec.truncations.values())
    assert not any(aec.terminations.values())
    assert not any(aec.rewards.values())


def test_it_starts_from_a_position():
    position = position_dict(stock=[1], hand=[5], mover=1)
    aec = started(position=position, reward="progress")
    assert aec.agent_selection == "player_1"
    assert aec.last()[1] == 0
    aec.step(play("stock"))
    assert aec.rewards == pytest.approx({"player_0": -1 - 1 / 30, "player_1": 1 + 1 / 30})


def test_a_given_game_is_copied():
    game = Game(seed=3)
    play_aec(started(position=game))
    assert game.to_dict() == Game(seed=3).to_dict()


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"position": position_dict(hand=[7], players=3)}, "other rules: players=3"),
        ({"position": position_dict(hand=[7], visible_discards="top")}, "visible_discards='top'"),
        ({"position": position_dict(hand=[7], stock=0)}, "is over"),
        ({"position": 3}, "position"),
        ({"postion": position_dict(hand=[7])}, "did you mean 'position'"),
        (position_dict(hand=[7]), "pass options="),
    ],
)
def test_a_bad_position_is_refused_and_the_game_goes_on(options, message):
    aec = started()
    with pytest.raises(SkipBoError, match=message):
        aec.reset(seed=5, options=options)
    assert play_aec(aec) == play_aec(started())


@pytest.mark.parametrize("scoring", ["winner_points", "penalty_points", "mattel"])
def test_with_match_an_episode_is_the_whole_match(scoring):
    rules = Rules(stock_size=5, scoring=scoring, target=80 if scoring == "mattel" else 8)
    aec, match = started(rules=rules, match=True, reward="points"), Match(rules, seed=0)
    actions, totals, _ = play_aec(aec)
    for action in actions:
        match.step(action)
    assert match.is_over
    assert match.round > 1
    assert np.abs(totals).tolist() == list(match.totals)


@pytest.mark.parametrize(
    "call",
    [
        lambda aec: aec.step(0),
        lambda aec: aec.last(),
        lambda aec: aec.observe("player_0"),
        lambda aec: aec.state(),
        lambda aec: aec.render(),
        lambda aec: list(aec.agent_iter()),
    ],
)
def test_use_before_reset_says_so(call):
    with pytest.raises(SkipBoError, match="call reset"):
        call(env())


def test_after_the_end_each_agent_takes_none_and_leaves():
    aec = started(illegal="forfeit")
    aec.step(PASS)
    with pytest.raises(IllegalMoveError, match="None"):
        aec.step(0)
    aec.step(None)
    aec.step(None)
    assert aec.agents == []
    with pytest.raises(SkipBoError, match="call reset"):
        aec.step(None)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"player": 3}, "did you mean 'players'"),
        ({"observation": "plane"}, "did you mean 'planes'"),
        ({"observation": len}, "needs its space"),
        ({"reward": "score"}, "win, points, progress"),
        ({"illegal": "ignore"}, "raise, forfeit"),
        ({"match": "no"}, "true or false"),
        ({"render_mode": "rgb"}, "rgb_array"),
        ({"render_view": 2}, "from 0 to 1 or 'all_seeing'"),
        ({"rules": RULE_SETS["six"], "players": 2}, "not both"),
    ],
)
def test_a_bad_option_names_the_way_out(options, message):
    with pytest.raises(SkipBoError, match=message):
        env(**options)
