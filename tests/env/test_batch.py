import copy
import multiprocessing
import pickle

import numpy as np
import pytest
from env_helpers import RULE_SETS, dealt, eager
from helpers import PASS, discard, play, position

from skipbo_env import BatchEnv, Game, IllegalMoveError, Move, Rules, SkipBoError, encode

FIELDS = ("observation", "action_mask", "player", "rewards", "terminated", "truncated")


def run(batch, steps, step=None):
    chance, step = np.random.default_rng(0), step or batch.reset()
    for _ in range(steps):
        step = batch.step(eager(step.action_mask, chance))
        yield step


def digest(batch, steps=60, step=None):
    def parts(step):
        finals = [step.final_state(game) for game in step.terminated.nonzero()[0]]
        return [getattr(step, field) for field in FIELDS] + finals

    return [[part.tobytes() for part in parts(step)] for step in run(batch, steps, step)]


@pytest.mark.parametrize("rules", RULE_SETS.values(), ids=RULE_SETS)
@pytest.mark.parametrize(("name", "match"), [("planes", False), ("cards", True)])
def test_each_row_is_the_game_that_its_seed_deals(rules, name, match):
    rules = Rules(**rules.to_dict() | {"max_rounds": 2})
    batch = BatchEnv(3, seed=1, rules=rules, observation=name, match=match)
    step, chance, ended = batch.reset(), np.random.default_rng(0), 0
    games = [dealt(rules, seed, match) for seed in batch.seeds]
    while ended < 4:
        actions = eager(step.action_mask, chance)
        step = batch.step(actions)
        for row, game in enumerate(games):
            game.step(actions[row])
            assert step.truncated[row] == (game.ending == "cut_off")
            assert step.terminated[row] == (game.ending not in (None, "cut_off"))
            if game.is_over:
                for seat in range(rules.players):
                    last = encode(game.view(seat), name)
                    assert np.array_equal(step.final_observation(row, seat), last)
                games[row], ended = dealt(rules, batch.seeds[row], match), ended + 1
            view = games[row].view(step.player[row])
            assert view.current_player == view.seat
            assert np.array_equal(step.observation[row], encode(view, name))
            assert np.array_equal(step.action_mask[row], view.action_mask)


def test_no_deal_repeats_within_a_batch_or_between_seeds():
    seeds = []
    for seed in (0, 1):
        batch = BatchEnv(50, seed=seed)
        for _ in range(3):
            batch.reset()
            seeds += batch.seeds.tolist()
    assert len(set(seeds)) == 300


def test_reset_with_a_seed_starts_over():
    batch = BatchEnv(5, seed=7, stock_size=2)
    first = digest(batch)
    assert digest(batch, step=batch.reset(seed=7)) == first


@pytest.mark.parametrize("name", ["planes", "cards"])
@pytest.mark.parametrize("games", [2, 333])
def test_any_number_of_threads_gives_the_same(name, games):
    options = {"stock_size": 2, "observation": name, "reward": "progress"}
    one, three = (digest(BatchEnv(games, 0, threads, **options), 30) for threads in (1, 3))
    assert one == three


def _step_on_threads():
    digest(BatchEnv(200, 0, threads=2, observation="cards"), 2)


@pytest.mark.skipif("fork" not in multiprocessing.get_all_start_methods(), reason="needs fork")
@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_threads_still_work_after_a_fork():
    _step_on_threads()
    child = multiprocessing.get_context("fork").Process(target=_step_on_threads, daemon=True)
    child.start()
    child.join(120)
    assert child.exitcode == 0


@pytest.mark.parametrize("threads", [1, 2])
@pytest.mark.parametrize("action", [PASS, -1, 105, 2**40, 2**70, 48.0, None])
def test_an_illegal_action_names_its_game_and_steps_none(action, threads):
    batch = BatchEnv(200, seed=0, threads=threads)
    actions = batch.reset().action_mask.argmax(1).tolist()
    before = batch.state()
    actions[170] = action
    with pytest.raises(IllegalMoveError, match="game 170"):
        batch.step(actions if action in (48.0, None, 2**70) else np.array(actions))
    assert np.array_equal(batch.state(), before)


@pytest.mark.parametrize("actions", [48, None, [48], np.zeros((2, 1), int), np.array(48)])
def test_it_wants_one_action_for_each_game(actions):
    batch = BatchEnv(2)
    batch.reset()
    with pytest.raises(IllegalMoveError, match="expected 2 actions"):
        batch.step(actions)


@pytest.mark.parametrize(
    "actions",
    [
        [76, Move(76)],
        np.array([76, 76], np.uint8),
        np.array([76, 0, 76])[::2],
        np.array([76, 76], ">i8"),
    ],
)
def test_actions_may_come_in_any_integer_form(actions):
    batch = BatchEnv(2)
    batch.reset(games=[position(hand=[7])] * 2)
    assert batch.step(actions).player.tolist() == [1, 1]


def test_it_starts_from_copies_of_given_games_and_tells_a_cut_off_from_a_win():
    game = position(hand=[7], stock=[1], max_turns=1)
    batch = BatchEnv(2, rules=game.rules)
    batch.reset(games=[game, game])
    step = batch.step([play("stock"), discard(7)])
    assert step.terminated.tolist() == [True, False]
    assert step.truncated.tolist() == [False, True]
    assert step.rewards.tolist() == [[1, -1], [0, 0]]
    assert step.final_game(0).winners == (0,)
    assert not game.is_over


@pytest.mark.parametrize(
    ("games", "message"),
    [
        ([Game()], "2 games"),
        (Game(), "2 games"),
        ([Game(), Game(Rules(players=3))], "players=3"),
        ([Game(), position(stock=0)], "is over"),
        ([Game(), {}], "a Game or a Match"),
    ],
)
def test_bad_start_games_change_nothing(games, message):
    batch = BatchEnv(2)
    batch.reset()
    before = batch.state()
    with pytest.raises(SkipBoError, match=message):
        batch.reset(games=games)
    assert np.array_equal(batch.state(), before)


def test_later_steps_leave_a_step_alone():
    steps = run(BatchEnv(20, seed=0, stock_size=1), 50)
    step = next(step for step in steps if step.terminated.any())
    game = step.terminated.argmax()
    kept, final = copy.deepcopy(step), step.final_game(game).to_dict()
    assert any(later.terminated.any() for later in list(steps))
    assert all(np.array_equal(getattr(step, field), getattr(kept, field)) for field in FIELDS)
    assert step.final_game(game).to_dict() == final


def test_reused_arrays_hold_the_same_values():
    reusing = BatchEnv(9, seed=0, stock_size=2, reuse_arrays=True)
    assert digest(reusing) == digest(BatchEnv(9, seed=0, stock_size=2))
    assert reusing.reset().observation is reusing.reset().observation


def test_a_game_read_out_is_a_copy():
    batch = BatchEnv(2, seed=0)
    batch.reset()
    game = batch.game(1)
    game.step(game.legal_actions()[0])
    assert batch.game(1).to_dict() == Game(seed=batch.seeds[1]).to_dict()


def test_a_pickled_batch_goes_on_alike():
    batch = BatchEnv(9, seed=0, threads=2, stock_size=2)
    *_, step = run(batch, 10)
    assert digest(pickle.loads(pickle.dumps(batch)), step=step) == digest(batch, step=step)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: BatchEnv(0), "number of games"),
        (lambda: BatchEnv(2, threads=0), "threads"),
        (lambda: BatchEnv(2, seed=-1), "seed"),
        (lambda: BatchEnv(2).step([0, 0]), "call reset"),
        (lambda: BatchEnv(2).reset().final_observation(0, 0), "didn't end"),
        (lambda: BatchEnv(2).reset().final_game(2), "from 0 to 1"),
    ],
)
def test_a_mistake_is_named(call, message):
    with pytest.raises(SkipBoError, match=message):
        call()
