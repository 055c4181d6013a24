"""Every kind of agent, in every place that asks for moves."""

import copy
import pickle
import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from helpers import PASS, discard, position
from scipy.special import softmax

from skipbo_agents import AgentError, as_agent, evaluate, load, play_session
from skipbo_agents.compiled import CompiledAgent
from skipbo_agents.envs.versus import VersusBatch
from skipbo_env import (
    BatchEnv,
    Game,
    GameBatch,
    IllegalMoveError,
    Match,
    Record,
    Rules,
    SkipBoError,
)
from skipbo_env.kernels.jit import kernel

RULES = Rules(stock_size=4)
SHIPPED = ["random", "greedy", "blocker", "planner", "ppo", "champion"]


def lengths(agent, other="greedy", games=12, rules=RULES, **options):
    result = evaluate([agent, other], games, rules=rules, **options)
    assert not result.forfeit_records, str(result)
    return [row["actions"] for row in result.rows()]


def against(batch, steps=60):
    seen = []
    for _ in range(steps):
        batch.restart(np.flatnonzero(np.logical_or(*batch.play(batch.masks().argmax(1))[1:])))
        seen.append(batch.observe().tobytes())
    return seen


def started(opponents, games=4, seed=0, **options):
    batch = VersusBatch(games, opponents, seed, stock_size=2, **options)
    batch.start()
    return batch


def lowest(view):
    return view.moves[0]


@kernel
def _fixed_plan(view, parameters, seed, out):
    out[0] = out[1] = parameters[0]
    return int(parameters[1])


class Fixed(CompiledAgent):
    name = "fixed"
    _plan = staticmethod(_fixed_plan)

    def __init__(self, action, count=1):
        super().__init__()
        self._parameters = np.array([action, count], np.float32)


@pytest.mark.parametrize(("action", "count"), [(PASS, 1), (127, 1), (-1, 1), (48, 0), (48, 10**6)])
def test_a_compiled_bots_bad_plan_is_never_played(action, count):
    bot = Fixed(action, count)
    for other in ("greedy", lowest):
        assert evaluate([bot, other], 4).agents[0].forfeit_causes == {"illegal": 4}
    for call in (lambda: against(started(bot)), lambda: bot.rollout(Game())):
        with pytest.raises(IllegalMoveError, match="its plan is not legal"):
            call()


def test_a_plan_never_moves_for_the_next_seat():
    game = position(hand=[7], seats={1: {"hand": [7] * 5}}, draw=[7] * 4)
    batch = VersusBatch(1, Fixed(discard(7), count=2))
    batch.start(positions=[game])
    batch.play([discard(7)])
    assert batch.game(0).turn == 2


class InNotation:
    observation = "planes"

    def act_batch(self, observations, masks):
        cards, piles = np.divmod(masks[:, 48:].argmax(1), 4)
        return [
            "pass" if card == 14 else f"{card or 'W'}>D{pile + 1}"
            for card, pile in zip(cards, piles, strict=True)
        ]


def test_a_move_may_come_in_the_notation():
    def first_discard(view):
        return next(move for move in view.moves if move.kind != "play")

    for agent in (lambda view: str(first_discard(view)).lower(), InNotation()):
        assert lengths(agent) == lengths(agent, other=load("greedy").act) == lengths(first_discard)
        assert against(started(agent)) == against(started(first_discard))


@pytest.mark.parametrize(
    ("answer", "reason"),
    [(48.0, "not 48.0"), (None, "not None"), ("S>B9", "'S>B9' is not a move"), (200, "not 200")],
)
def test_what_act_batch_returned_is_what_is_reported(answer, reason):
    class Wrong(InNotation):
        def act_batch(self, observations, masks):
            return np.array([answer] * len(masks))

    assert reason in str(evaluate([Wrong(), "greedy"], 2))
    with pytest.raises(IllegalMoveError, match=f"the opponent Wrong .*{reason}"):
        against(started(Wrong()))


@pytest.mark.parametrize("other", ["greedy", lowest], ids=["together", "one_by_one"])
def test_calls_that_fail_add_nothing_to_the_time_a_move(other, monkeypatch):
    class Slow(InNotation):
        def act_batch(self, observations, masks):
            now[0] += len(masks)
            if (observations[:, 0] >= 2).any():
                raise RuntimeError("too many wilds")
            return np.where(observations[:, 1] >= 2, PASS, masks.argmax(1))

    now = [0.0]
    monkeypatch.setattr("time.perf_counter", lambda: now[0])
    slow = evaluate([Slow(), other], 20).agents[0]
    assert set(slow.forfeit_causes) == {"error", "illegal"}
    assert slow.seconds_per_move == pytest.approx(1)


def nth_legal(mask, count):
    legal = np.flatnonzero(mask)
    return legal[int(count) % 3 // 2 % len(legal)]


class Counting:
    """Its move depends on how many it has made in this game, from this seat."""

    def reset(self, seed):
        self.count = 0

    def act(self, view):
        self.count += 1
        return nth_legal(view.action_mask, self.count)


class CountingInBatches:
    """The same, in halves, which a state of integers could not hold."""

    observation, largest = "planes", 0

    def initial_state(self, count):
        return {"halves": np.zeros(count, int), "spare": (np.ones((count, 2, 3)),)}

    def act_batch(self, observations, masks, state):
        self.largest, halves = max(self.largest, len(masks)), state["halves"] + 0.5
        return list(map(nth_legal, masks, 2 * halves)), state | {"halves": halves}


@pytest.mark.parametrize("other", ["greedy", lowest], ids=["together", "one_by_one"])
@pytest.mark.parametrize("match", [False, True])
def test_in_the_arena_each_seat_of_each_game_has_its_own_memory(other, match):
    rules, agent = Rules(players=3, stock_size=3, max_rounds=2), CountingInBatches()
    played = [lengths(other, one, 6, rules, match=match) for one in (agent, Counting())]
    assert played[0] == played[1]
    assert (agent.largest > 1) == (other == "greedy")


def test_an_opponents_memory_is_by_seat_and_starts_anew_with_each_episode():
    agent = CountingInBatches()
    assert against(started(agent, players=3)) == against(started(Counting(), players=3))
    assert agent.largest > 1


def test_a_snapshot_holds_the_opponents_memory():
    pool = {CountingInBatches(): 2, "greedy": 1}
    batch, resumed = started(pool, 8), started(pool, 8, seed=1)
    against(batch, 7)
    resumed.restore(batch.snapshot(), batch.opponents)
    assert against(resumed) == against(batch)


def test_through_act_a_memory_is_by_seat_and_lasts_until_reset():
    agent = as_agent(CountingInBatches())
    for seed in range(2):
        game, plain = Game(RULES, seed), [Counting(), Counting()]
        for one in (agent, *plain):
            one.reset(0)
        for _ in range(20):
            view = game.view(game.current_player)
            action = agent.act(view)
            assert action == plain[view.seat].act(view)
            game.step(action)


def test_at_the_table_each_seat_has_its_own_memory(monkeypatch):
    def played(kind):
        monkeypatch.setattr(play_session, "load", lambda _: as_agent(kind()))
        session = play_session.PlaySession(Record(Rules(players=3), (), seed=0), 0, ["mine"])
        for _ in range(40):
            session.play(lowest(session.view)) if session.is_persons_move else session.advance()
        return session.record.actions

    assert played(CountingInBatches) == played(Counting)


def test_a_memory_may_be_a_tensor_and_keeps_no_gradients():
    torch = pytest.importorskip("torch")

    class InTorch(CountingInBatches):
        def initial_state(self, count):
            return torch.zeros(1).expand(count)

        def act_batch(self, observations, masks, state):
            assert not state.requires_grad
            state = state + torch.ones(1, requires_grad=True)
            return torch.tensor(list(map(nth_legal, masks, state.tolist()))), state

    assert lengths(InTorch()) == lengths(Counting())


def test_a_tensor_of_integers_may_grow_into_fractions_through_restarts_and_snapshots():
    torch = pytest.importorskip("torch")

    class InHalves(CountingInBatches):
        def initial_state(self, count):
            return torch.zeros(count, dtype=torch.long)

        def act_batch(self, observations, masks, state):
            return list(map(nth_legal, masks, (2 * state + 1).tolist())), state + 0.5

    batch, plain, resumed = started(InHalves()), started(Counting()), started(InHalves(), seed=1)
    assert against(batch) == against(plain)
    resumed.restore(batch.snapshot(), resumed.opponents)
    assert against(resumed) == against(plain)


def test_a_failed_batch_leaves_the_other_games_memories_alone():
    class Fussy(CountingInBatches):
        def act_batch(self, observations, masks, state):
            state["spare"][0][:] += 1
            assert np.array_equal(state["spare"][0][:, 0, 0], 2 * state["halves"] + 2)
            if (observations[:, 0] >= 2).any():
                raise RuntimeError("too many wilds")
            return super().act_batch(observations, masks, state)

    result = evaluate([Fussy(), "greedy"], 20, rules=RULES)
    assert 0 < result.agents[0].forfeits < 20
    assert all("too many wilds" in record.notes["detail"] for record in result.forfeit_records)


@pytest.mark.parametrize(
    ("members", "message"),
    [
        ({"initial_state": lambda _, count: np.zeros((1, count))}, "games on the first axis"),
        ({"act_batch": lambda _, seen, masks, state: masks.argmax(1)}, r"\(actions, state\)"),
        ({"act_batch": lambda _, seen, masks, state: (masks.argmax(1), {})}, "the keys"),
        ({"act_batch": lambda _, seen, masks, hidden: None}, "half an agent with memory"),
        (
            {"act_batch": lambda _, seen, masks, state: (masks.argmax(1), state | {"halves": 1})},
            r"not ndarray of shape \(\)",
        ),
    ],
)
def test_a_memory_in_the_wrong_form_is_named(members, message):
    with pytest.raises(AgentError, match=message):
        against(started(type("Wrong", (CountingInBatches,), members)()))


@pytest.mark.parametrize("name", SHIPPED)
@pytest.mark.parametrize("match", [False, True])
def test_every_shipped_agent_advises_on_a_batch_and_plays_it_out(name, match):
    games = GameBatch.deal(3, 0, stock_size=3, max_rounds=2, match=match)
    agent, before = load(name), games.state()
    ends = agent.rollout(games)
    assert ends.is_over.all()
    assert np.array_equal(games.state(), before)
    assert agent.rollout(games[:0]).is_over.size == 0
    games[1] = ends[1]
    advice = agent.advise(games)
    assert advice[1] == -1
    if name != "random":
        assert advice[2] == agent.act(games.view(2, games.player[2]))
        assert ends[2].to_dict() == agent.rollout(games[2]).to_dict()
    games.step(advice)


@pytest.mark.parametrize("name", ["greedy", "ppo"])
def test_advise_and_rollout_say_what_they_take(name):
    for given in (Game(), [Game()], VersusBatch(1), None):
        with pytest.raises(SkipBoError, match="advise takes a GameBatch or a BatchEnv"):
            load(name).advise(given)
    for given in (Game().view(0), [Match()], BatchEnv(1)):
        with pytest.raises(SkipBoError, match="rollout takes a Game, a Match or a GameBatch"):
            load(name).rollout(given)
    with pytest.raises(SkipBoError, match="call reset"):
        load(name).advise(BatchEnv(1))


def test_sampled_moves_follow_the_policys_probabilities():
    agent, games = load("ppo(sample=True)"), GameBatch.deal(64, seed=0)
    chances = softmax(agent.scores(games.observe("moves"), games.action_mask), axis=1)
    least_sure = chances.max(axis=1).argmin()
    shares = np.bincount(agent.advise(games[[least_sure] * 4000]), minlength=105) / 4000
    assert np.abs(shares - chances[least_sure]).max() < 0.03
    assert (shares > 0.05).sum() > 1
    assert not shares[chances[least_sure] == 0].any()


def test_sampled_moves_follow_from_the_seats_seed_alone():
    sampled = lengths("ppo(sample=True)")
    assert sampled == lengths("ppo(sample=True)", other=load("greedy").act) != lengths("ppo")
    assert sampled[:6] == lengths("ppo(sample=True)", games=6)
    batch, resumed = started("ppo(sample=True)"), started("ppo(sample=True)", seed=1)
    against(batch, 7)
    resumed.restore(batch.snapshot(), batch.opponents)
    assert against(resumed, 20) == against(batch, 20)


def moves_of(agent, seed, before_each=lambda: None):
    game, moves = Game(seed=seed), []
    agent.reset(seed)
    for _ in range(50):
        before_each()
        moves.append(agent.act(game.view(game.current_player)))
        game.step(moves[-1])
    return moves, agent.advise(GameBatch.deal(9, 0)).tolist()


@pytest.mark.parametrize("name", ["random", "planner", "champion", "ppo(sample=True)"])
def test_two_threads_each_get_the_moves_that_they_would_get_alone(name):
    agent, in_step = load(name), threading.Barrier(2, timeout=600)
    alone = [moves_of(load(name), seed) for seed in (1, 2)]
    with ThreadPoolExecutor(2) as pool:
        assert list(pool.map(lambda seed: moves_of(agent, seed, in_step.wait), (1, 2))) == alone


@pytest.mark.parametrize("name", ["random", "planner"])
def test_a_game_may_pass_from_thread_to_thread_or_to_a_copy_of_the_agent(name):
    agent, game = load(name), Game(seed=1)
    agent.reset(1)
    for count, expected in enumerate(moves_of(load(name), 1)[0]):
        if count % 5 == 4:
            agent = pickle.loads(pickle.dumps(copy.deepcopy(agent)))
        with ThreadPoolExecutor(1) as pool:
            assert pool.submit(agent.act, game.view(game.current_player)).result() == expected
        game.step(expected)
