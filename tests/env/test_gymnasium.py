import copy
import pickle
import warnings
from functools import partial

import gymnasium
import numpy as np
import pytest
from env_helpers import eager
from gymnasium.utils.env_checker import check_env, data_equivalence
from helpers import PASS, discard, play, position

from skipbo_env import Game, IllegalMoveError, Observation, SkipBoError, encode

make = partial(gymnasium.make, "SkipBo-v0")
make_vec = partial(gymnasium.make_vec, "SkipBo-v0")
pytestmark = pytest.mark.filterwarnings("error")


def finish(gym):
    chance, steps = np.random.default_rng(0), []
    while not steps or not any(steps[-1][2:4]):
        steps.append(gym.step(eager(gym.action_masks(), chance)))
    return steps


@pytest.mark.parametrize("options", [{}, {"players": 4, "observation": "cards", "match": True}])
def test_gymnasium_accepts_it(options):
    # The checker plays unmasked actions.
    warnings.filterwarnings("ignore", ".*The learner forfeits")
    check_env(make(**options))


def test_a_seed_deals_as_game_does_and_picks_the_seat():
    gym, seats = make(), set()
    for seed in range(8):
        observation, info = gym.reset(seed=np.int64(seed))
        game = Game(seed=seed)
        for move in gym.game.view(0).history:
            game.step(move)
        view = game.view(info["seat"])
        assert np.array_equal(observation, encode(view))
        assert np.array_equal(info["action_mask"], view.action_mask)
        assert np.array_equal(gym.action_masks(), view.action_mask)
        seats.add(gym.seat)
    assert seats == {0, 1}


@pytest.mark.parametrize(("action", "won"), [(play("stock"), True), (discard(7), False)])
def test_a_finished_game_reports_success(action, won):
    gym = make()
    gym.reset(options={"position": position(hand=[7], stock=[1], seats={1: {"stock": [1]}})})
    observation, reward, terminated, truncated, info = gym.step(action)
    assert (reward, terminated, truncated) == (1 if won else -1, True, False)
    assert info["is_success"] is won
    assert np.array_equal(observation, encode(gym.game.view(0)))
    with pytest.raises(IllegalMoveError, match="call reset"):
        gym.step(0)


@pytest.mark.parametrize("action", [PASS, -1, 1000, 1.5, None])
def test_an_illegal_action_forfeits_and_only_the_first_warns(action):
    gym = make()
    gym.reset(seed=0)
    with pytest.warns(UserWarning, match=r"action_masks=.*MaskableEvalCallback"):
        assert gym.step(action)[1:4] == (-1, True, False)
    gym.reset()
    assert gym.step(action)[4]["is_success"] is False


def test_a_step_before_reset_says_so():
    with pytest.raises(SkipBoError, match="call reset"):
        make().step(0)


@pytest.mark.parametrize("clone", [copy.deepcopy, lambda gym: pickle.loads(pickle.dumps(gym))])
def test_a_copy_goes_on_alike(clone):
    gym = make(opponents="random", stock_size=3)
    gym.reset(seed=1)
    other = clone(gym)
    assert data_equivalence(finish(other), finish(gym))


def test_a_users_observation_reaches_both_environments():
    space = gymnasium.spaces.Dict(seat=gymnasium.spaces.Discrete(2))
    own = Observation(lambda view: {"seat": view.seat}, space)
    observation, info = make(observation=own).reset()
    assert observation == {"seat": info["seat"]}
    observations, infos = make_vec(5, observation=own).reset()
    assert np.array_equal(observations["seat"], infos["seat"])


def test_a_vector_of_one_plays_as_the_single_environment():
    gym, vector = make(stock_size=4), make_vec(1, stock_size=4)
    assert not isinstance(vector.unwrapped, gymnasium.vector.SyncVectorEnv)
    assert np.array_equal(vector.reset(seed=2)[0][0], gym.reset(seed=2)[0])
    chance, over, episodes = np.random.default_rng(0), False, 0
    while episodes < 3:
        actions = eager(vector.action_masks(), chance)
        expected = (gym.reset()[0], 0, False, False) if over else gym.step(actions[0])[:4]
        *results, infos = vector.step(actions)
        assert all(
            np.array_equal(rows[0], row) for rows, row in zip(results, expected, strict=True)
        )
        assert results[0] in vector.observation_space
        assert infos["action_mask"].any()
        over = expected[2]
        episodes += over
        assert ("is_success" in infos) == over


def test_the_vector_can_restart_in_the_same_step():
    game = position(hand=[7], stock=[1])
    vector = make_vec(2, autoreset_mode=gymnasium.vector.AutoresetMode.SAME_STEP)
    vector.reset(options={"position": game})
    observations, rewards, terminated, _, infos = vector.step([play("stock"), discard(7)])
    game.step(play("stock"))
    assert rewards.tolist() == [1, 0]
    assert terminated.tolist() == infos["_final_obs"].tolist() == [True, False]
    assert infos["final_info"]["is_success"].tolist() == [True, False]
    assert np.array_equal(infos["final_obs"][0], encode(game.view(0)))
    assert not np.array_equal(infos["final_obs"][0], observations[0])


def test_gymnasiums_vector_wrappers_count_the_episodes():
    pytest.importorskip("gymnasium", "1.2.2")  # in older ones these two wrappers clash
    wrappers = gymnasium.wrappers.vector
    counted = wrappers.RecordEpisodeStatistics(make_vec(4, stock_size=2))
    vector, chance, endings = wrappers.DictInfoToList(counted), np.random.default_rng(0), []
    infos = vector.reset(seed=0)[1]
    for _ in range(80):
        infos = vector.step(eager([info["action_mask"] for info in infos], chance))[4]
        endings += [
            (info["episode"]["r"], info["is_success"]) for info in infos if "episode" in info
        ]
    assert set(endings) == {(1, True), (-1, False)}


@pytest.mark.parametrize("maker", [make, partial(make_vec, 1)])
@pytest.mark.parametrize("observation", ["planes", "cards", "moves", "history"])
def test_observations_are_floats_unless_whole_numbers_are_asked_for(maker, observation):
    expected = encode(Game(seed=0).view(0), observation)
    for options, kind in (({}, np.float32), ({"dtype": "int8"}, expected.dtype)):
        gym = maker(observation=observation, **options)
        seen = gym.reset(options={"position": Game(seed=0)})[0]
        assert seen.dtype == gym.observation_space.dtype == kind
        assert seen in gym.observation_space
        assert np.array_equal(seen.ravel(), expected.ravel())


def test_a_type_that_would_not_take_effect_is_refused():
    with pytest.raises(SkipBoError, match="float32"):
        make(dtype="bool")
    with pytest.raises(SkipBoError, match="leave out dtype"):
        make(observation=Observation(lambda view: 0, gymnasium.spaces.Discrete(2)), dtype=np.int8)


def test_gymnasium_rescales_the_observations_uncut():
    gym = gymnasium.wrappers.RescaleObservation(make(), np.float32(0), np.float32(1))
    seen = gym.reset(options={"position": Game(seed=0)})[0]
    assert seen == pytest.approx(encode(Game(seed=0).view(0)) / make().observation_space.high)


@pytest.mark.parametrize("maker", [make, partial(make_vec, 2)])
def test_the_seed_of_an_unseeded_environment_repeats_its_first_episode(maker):
    gym = maker()
    first = gym.reset()
    assert data_equivalence(gym.reset(seed=gym.np_random_seed), first)
    wide = gymnasium.utils.seeding.np_random()[1]  # as other environments draw them
    assert data_equivalence(gym.reset(seed=wide), gym.reset(seed=wide))


def test_a_move_or_a_changed_mask_does_not_disturb_the_step():
    gym, other = make(reward="progress"), make(reward="progress")
    info = gym.reset(seed=1)[1]
    other.reset(seed=1)
    for _ in range(40):
        info["action_mask"][:] = gym.action_masks()[:] = 0
        move = gym.game.view(gym.seat).moves[0]
        assert gym.action_masks().argmax() == move.action
        *results, info = gym.step(move)
        assert data_equivalence((*results, info), other.step(move.action))


@pytest.mark.parametrize("maker", [make, partial(make_vec, 2)])
@pytest.mark.parametrize("value", [0.968, 150])
def test_a_users_observation_that_its_space_would_change_is_refused(maker, value):
    own = Observation(lambda view: np.array([value]), gymnasium.spaces.Box(0, 99, (1,), np.int8))
    with pytest.raises(SkipBoError, match=str(value)):
        maker(observation=own).reset()
