"""What Gymnasium's and PettingZoo's base classes and wrappers offer takes effect, or is refused."""

from functools import partial

import gymnasium
import numpy as np
import pettingzoo
import pytest
from env_helpers import eager
from helpers import PASS, position
from pettingzoo.test import api_test, seed_test
from pettingzoo.utils import wrappers

from skipbo_env import IllegalMoveError, SkipBoError, encode, env

make = partial(gymnasium.make, "SkipBo-v0")
make_vec = partial(gymnasium.make_vec, "SkipBo-v0")


def first_legal(vector):
    return vector.action_masks().argmax(axis=-1)


def keys_of(info):
    return tuple(
        (key, keys_of(one) if isinstance(one, dict) else ()) for key, one in sorted(info.items())
    )


def test_steady_info_has_the_same_keys_at_every_step():
    gym, chance = make(steady_info=True, stock_size=1, opponents="random"), np.random.default_rng(0)
    infos, over = [gym.reset(seed=0)[1]], False
    while not over:
        *_, over, _, info = gym.step(eager(gym.action_masks(), chance))
        infos.append(info)
    assert len(set(map(keys_of, infos))) == 1
    assert [info["is_success"] for info in infos] == [False] * (len(infos) - 1) + [True]


@pytest.mark.parametrize("mode", ["NextStep", "SameStep"])
def test_the_vectors_infos_can_be_steady_too(mode):
    vector = make_vec(2, steady_info=True, max_episode_steps=2, autoreset_mode=mode)
    infos = [vector.reset(seed=0)[1], *(vector.step(first_legal(vector))[4] for _ in range(3))]
    assert len(set(map(keys_of, infos))) == 1


@pytest.mark.filterwarnings("error")
def test_the_vectors_step_limit_agrees_with_gymnasiums_own():
    ours, theirs = (
        make_vec(1, mode, max_episode_steps=3, illegal="raise") for mode in (None, "sync")
    )
    infos, cuts = ours.reset(seed=1)[1], [False]
    theirs.reset(seed=1)
    for _ in range(8):
        actions = np.array([PASS]) if cuts[-1] else infos["action_mask"].argmax(axis=1)
        *results, infos = ours.step(actions)
        assert all(map(np.array_equal, results, theirs.step(actions)[:4]))
        cuts.append(results[3][0])
    assert np.flatnonzero(cuts).tolist() == [3, 7]


def test_a_reset_mask_starts_only_its_games():
    vector, game = make_vec(3, autoreset_mode="Disabled", max_episode_steps=1), position(hand=[7])
    chosen = np.array([True, False, True])
    with pytest.raises(SkipBoError, match="call reset"):
        vector.reset(options={"reset_mask": chosen})
    vector.reset(seed=0)
    before = vector.step(first_legal(vector))[0]
    after = vector.reset(options={"reset_mask": chosen, "position": game})[0]
    assert np.array_equal(after, [encode(game.view(0)), before[1], encode(game.view(0))])
    with pytest.raises(IllegalMoveError, match="game 1 is over"):
        vector.step(first_legal(vector))
    vector.reset(options={"reset_mask": ~chosen})
    assert vector.step(first_legal(vector))[3].all()


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"seed": [1, 2]}, "vectorization_mode='sync'"),
        ({"seed": 1, "options": {"reset_mask": np.array([True, False])}}, "leave out seed"),
        ({"options": {"reset_mask": [0]}}, "2 booleans"),
        ({"options": {"players": 3}}, "pass it when you make"),
        ({"options": {"seed": 3}}, r"reset\(seed"),
    ],
)
def test_a_reset_that_cannot_be_done_is_refused(arguments, message):
    with pytest.raises(SkipBoError, match=message):
        make_vec(2).reset(**arguments)


def test_assigned_opponents_play_from_the_next_deal():
    asked = []

    def noting(view):
        asked.append(view.seat)
        return view.legal_actions[-1]

    gym, vector = make(max_episode_steps=50), make_vec(2)
    gym.set_wrapper_attr("opponents", noting)
    vector.set_attr("opponents", ["greedy", noting])
    assert vector.get_attr("opponents") == ("greedy", noting)
    gym.reset(options={"position": position(hand=[7])})
    vector.reset(options={"position": position(hand=[7])})
    gym.step(first_legal(gym.unwrapped))
    vector.step(first_legal(vector))
    assert asked == [1, 1]
    assert np.array_equal(vector.call("action_masks"), vector.action_masks())
    with pytest.raises(SkipBoError, match="fixed once the environment is made"):
        vector.set_attr("stock_size", 5)


def test_the_rules_of_one_game_cannot_be_assigned():
    for gym in (make(), make(max_episode_steps=9)):
        with pytest.raises(SkipBoError, match="fixed once the environment is made"):
            gym.set_wrapper_attr("stock_size", 5)
    with pytest.raises(AttributeError, match="rules"):
        env().rules = env(players=3).rules


@pytest.mark.parametrize("maker", [make, partial(make_vec, 2)])
def test_an_assigned_generator_decides_the_deals(maker):
    def dealt(seed):
        gym = maker()
        gym.np_random = np.random.default_rng(seed)
        return gym.reset()[0].tobytes(), gym.reset()[0].tobytes()

    assert dealt(1) == dealt(1)
    assert len({*dealt(1), *dealt(2)}) == 4


@pytest.mark.parametrize("maker", [env, make, partial(make_vec, 1)])
def test_an_assigned_render_mode_takes_effect(maker):
    one = maker()
    one.reset(seed=0)
    one.render_mode = "ansi"
    assert "stock" in str(one.render()).lower()
    with pytest.raises(SkipBoError, match="unknown render_mode"):
        one.render_mode = "video"


@pytest.mark.filterwarnings("ignore:Action mask numpy array is all zeros")
def test_pettingzoo_accepts_the_mask_in_the_info():
    api_test(env(mask="info", stock_size=2, max_cycles=5), num_cycles=50)
    seed_test(partial(env, mask="info"), num_cycles=10)


def test_the_mask_in_the_info_is_the_one_in_the_observation():
    plain, nested = env(mask="info", players=3, stock_size=2), env(players=3, stock_size=2)
    wrapped, chance = wrappers.TerminateIllegalWrapper(plain, -1), np.random.default_rng(0)
    wrapped.reset(seed=0), nested.reset(seed=0)
    for _ in wrapped.agent_iter():
        for agent in nested.agents:
            seen = nested.observe(agent)
            assert np.array_equal(wrapped.observe(agent), seen["observation"])
            assert np.array_equal(wrapped.infos[agent]["action_mask"], seen["action_mask"])
        seen, _, over, _, _ = nested.last()
        action = None if over else eager(seen["action_mask"], chance)
        wrapped.step(action), nested.step(action)
    assert plain.game.winners


@pytest.mark.parametrize("options", [{}, {"match": True, "max_turns": 2}])
def test_max_cycles_gives_each_seat_that_many_turns(options):
    aec = pettingzoo.make("aec", "skipbo/skipbo-v0", max_cycles=4, players=3, **options)
    for seed in range(2):
        aec.reset(seed=seed)
        discards, ends = 0, []
        for _ in aec.agent_iter():
            seen, _, terminated, truncated, _ = aec.last()
            action = None if truncated else seen["action_mask"].argmax()
            discards += not truncated and action >= 48
            ends += [(terminated, truncated)] * truncated
            aec.step(action)
        assert (discards, ends) == (12, [(False, True)] * 3)
