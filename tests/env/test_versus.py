import threading
from collections import Counter
from typing import NamedTuple

import numpy as np
import pytest
from env_helpers import eager
from helpers import PASS, discard, position

from skipbo_agents import load
from skipbo_agents.envs.versus import VersusBatch
from skipbo_env import BatchEnv, IllegalMoveError, SkipBoError, encode


class Step(NamedTuple):
    observation: np.ndarray
    action_mask: np.ndarray
    reward: np.ndarray
    ended: np.ndarray
    opponents: list


def run(batch, steps, reset=True):
    chance = np.random.default_rng(0)
    if reset:
        batch.start()
    for _ in range(steps):
        rewards, terminated, truncated = batch.play(eager(batch.masks(), chance))
        ended = np.flatnonzero(terminated | truncated)
        met = [batch.opponents[game] for game in ended]
        batch.restart(ended)
        yield Step(batch.observe(), batch.masks(), rewards, ended, met)


def digest(batch, steps=40, reset=True):
    return [[part.tobytes() for part in step[:-1]] for step in run(batch, steps, reset)]


class FirstInBatches:
    observation = "cards"
    largest = 0

    def act_batch(self, observations, masks):
        self.largest = max(self.largest, len(observations))
        return masks.argmax(1)


class Remembering:
    """Fails if it is shown two games or two seats between resets."""

    def __init__(self, on_reset=lambda seed: None):
        self.on_reset = on_reset

    def reset(self, seed):
        self.seat, self.history = None, ()
        self.on_reset(seed)

    def act(self, view):
        assert self.seat in (None, view.seat)
        assert len(view.history) == 64 or view.history[: len(self.history)] == self.history
        self.seat, self.history = view.seat, view.history
        return view.moves[0]


def test_a_compiled_bot_plays_as_it_does_one_by_one():
    greedy, options = load("greedy"), {"seed": 1, "players": 3, "stock_size": 3}
    slow = VersusBatch(8, lambda view: greedy.act(view), **options)
    assert digest(VersusBatch(8, "greedy", **options)) == digest(slow)


def test_an_agent_with_act_batch_gets_many_games_at_once():
    agent, options = FirstInBatches(), {"seed": 1, "stock_size": 3}
    slow = VersusBatch(16, lambda view: view.moves[0], **options)
    assert digest(VersusBatch(16, agent, **options)) == digest(slow)
    assert agent.largest > 4


def test_each_seat_of_each_game_has_its_own_copy_of_an_agent_with_memory():
    agent = Remembering()
    batches = [VersusBatch(4, agent, seed, players=3, stock_size=2) for seed in (0, 1)]
    steps = zip(*(run(batch, 40) for batch in batches), strict=True)
    assert sum(len(one.ended) + len(other.ended) for one, other in steps) > 8


def test_an_agent_that_cannot_be_copied_says_so():
    agent = Remembering()
    agent.lock = threading.Lock()
    with pytest.raises(SkipBoError, match="__deepcopy__"):
        VersusBatch(2, agent).start()


def test_agents_seeds_differ_and_are_not_the_deals():
    seeds, same_deals = [], BatchEnv(20, seed=5)
    VersusBatch(20, Remembering(lambda seed: seeds.append(seed)), seed=5, players=3).start()
    same_deals.reset()
    assert len(set(seeds)) == 40
    assert not set(seeds) & {seed % 2**32 for seed in same_deals.seeds.tolist()}


def test_the_learner_sits_in_every_seat_and_always_has_the_move():
    """With one stock card, many rounds end before the learner's first move."""
    batch, seats = VersusBatch(64, seed=0, players=4, stock_size=1), set()
    for step in run(batch, 10):
        assert step.action_mask.any(1).all()
        assert [batch.game(game).current_player for game in range(64)] == batch.seats.tolist()
        seats.update(batch.seats.tolist())
    assert seats == {0, 1, 2, 3}


def test_a_loss_on_the_opponents_move_reaches_the_learners_last_action():
    game = position(hand=[7], seats={1: {"stock": [1]}})
    batch = VersusBatch(1, reward="progress")
    batch.start(positions=[game])
    reward, terminated, truncated = batch.play([discard(7)])
    game.step(discard(7))
    game.step(0)
    assert reward == pytest.approx([-1 - 1 / 30])
    assert (terminated[0], truncated[0], batch.won()[0]) == (True, False, False)
    assert np.array_equal(batch.observe()[0], encode(game.view(0)))


def test_a_cut_off_is_a_truncation():
    batch = VersusBatch(1, max_turns=2)
    batch.start(positions=[position(hand=[7], max_turns=2)])
    assert [row[0] for row in batch.play([discard(7)])] == [0, False, True]


def test_a_list_seats_its_agents_in_turn_after_the_learner():
    def expecting(steps):
        def act(view):
            asked.add((steps, (view.seat - batch.seats[0]) % 3))
            return view.moves[0]

        return act

    asked = set()
    batch = VersusBatch(1, [expecting(1), expecting(2)], seed=0, players=3, stock_size=1)
    digest(batch)
    assert asked == {(1, 1), (2, 2)}


def test_opponents_are_drawn_by_their_shares():
    batch = VersusBatch(2000, {"greedy": 3, "random": 1, "blocker": 0}, seed=0)
    batch.start()
    assert Counter(batch.opponents) == pytest.approx({"greedy": 1500, "random": 500}, abs=70)


def test_new_opponents_join_only_new_games():
    batch = VersusBatch(10, "greedy", seed=0, stock_size=2)
    batch.start()
    batch.lineup.offer("random")
    met = Counter(name for step in run(batch, 200, reset=False) for name in step.opponents)
    assert met["greedy"] == 10
    assert met["random"] > 10


def test_a_snapshot_resumes_exactly():
    def make(seed):
        pool = {"greedy": 1, "random": 1}
        return VersusBatch(12, pool, seed, stock_size=3, match=True, target=4, reward="progress")

    batch, resumed = make(2**64 - 1), make(0)
    digest(batch, 80)
    resumed.restore(batch.snapshot(), batch.opponents)
    assert digest(resumed, 150, reset=False) == digest(batch, 150, reset=False)


def test_a_snapshot_with_another_layout_deals_anew():
    batch = VersusBatch(3, seed=0)
    digest(batch)
    older = batch.snapshot() | {"layout": np.zeros(3, np.uint8), "states": np.zeros(9, np.uint8)}
    batch.restore(older, batch.opponents)
    assert all(batch.game(game).turn <= 1 for game in range(3))


def test_an_illegal_action_may_raise_instead_of_forfeiting():
    batch = VersusBatch(2, seed=0, illegal="raise")
    batch.start()
    observations, masks = batch.observe(), batch.masks()
    with pytest.raises(IllegalMoveError, match="game 1"):
        batch.play([masks[0].argmax(), PASS])
    assert np.array_equal(batch.observe(), observations)


@pytest.mark.parametrize("action", [PASS, None])
def test_an_opponents_bad_move_is_blamed_on_it(action):
    def cheat(view):
        return action

    batch = VersusBatch(1, cheat)
    batch.start(positions=[position(hand=[7])])
    with pytest.raises(IllegalMoveError, match="the opponent cheat"):
        batch.play([discard(7)])
    with pytest.raises(SkipBoError, match="call reset"):
        batch.play([0])


@pytest.mark.parametrize(
    ("opponents", "message"),
    [
        (["greedy", "random"], "the list has 2"),
        ([], "the list has 0"),
        ({}, "shares"),
        ({"greedy": -1, "random": 2}, "shares"),
        ({"greedy": "often"}, "shares"),
        ("gredy", "greedy"),
    ],
)
def test_bad_opponents_are_refused(opponents, message):
    with pytest.raises(SkipBoError, match=message):
        VersusBatch(1, opponents)
