import copy
import pickle
from functools import cache

import numpy as np
import pytest
from env_helpers import RULE_SETS, dealt, eager
from helpers import PASS, discard, play, position
from hypothesis import given, settings
from hypothesis import strategies as st

from skipbo_env import (
    BatchEnv,
    Game,
    GameBatch,
    IllegalMoveError,
    Match,
    Move,
    Rules,
    SkipBoError,
    encode,
    env,
)
from skipbo_env.kernel_access import states_of
from skipbo_env.kernels.state import STATE

SHORT = {name: Rules(**rules.to_dict() | {"max_rounds": 2}) for name, rules in RULE_SETS.items()}


def advance(games, steps, chance):
    for _ in range(steps):
        games.step(np.where(games.is_over, -1, eager(games.action_mask, chance)))
    return games


def told(games):
    return [game.to_dict() for game in games]


@cache
def _in_play(name, match):
    """Rows from the deal to the end."""
    games, chance = GameBatch.deal(5, 3, rules=SHORT[name], match=match), np.random.default_rng(0)
    for row, steps in enumerate([0, 9, 30, 60, 1500]):
        games[[row]] = advance(games[[row]], steps, chance)
    assert games.is_over[-1]
    return games


def in_play(name="two", match=False):
    return _in_play(name, match).copy()


@pytest.mark.parametrize("rules", SHORT.values(), ids=SHORT)
@pytest.mark.parametrize("match", [False, True])
def test_each_row_is_the_game_that_its_seed_deals(rules, match):
    games, chance = GameBatch.deal(2, seed=1, rules=rules, match=match), np.random.default_rng(0)
    singles = [dealt(rules, seed, match) for seed in games.seeds]
    while not games.is_over.all():
        actions = np.where(
            games.is_over | (chance.random(2) < 0.2), -1, eager(games.action_mask, chance)
        )
        games.step(actions)
        seats = chance.integers(rules.players, size=2)
        seen, hands = games.observe("planes", seats, pad_seats=True), games.hands
        for row, game in enumerate(singles):
            if actions[row] != -1:
                game.step(actions[row])
            view = game.view(seats[row])
            assert (games.player[row], games.is_over[row]) == (game.current_player, game.is_over)
            assert games.action_mask[row].nonzero()[0].tolist() == game.legal_actions()
            assert np.array_equal(seen[row], encode(view, "planes", pad_seats=True))
            assert tuple(np.repeat(range(14), hands[row, view.seat])) == view.hand
    assert told(games) == told(singles)
    assert games.truncated.tolist() == [game.ending == "cut_off" for game in singles]


@pytest.mark.parametrize("reward", ["win", "points", "progress"])
@pytest.mark.parametrize("match", [False, True])
def test_returns_are_what_a_batch_env_has_paid(reward, match):
    options = {"seed": 4, "rules": Rules(players=3, stock_size=3, target=4), "match": match}
    batch, games = BatchEnv(1, reward=reward, **options), GameBatch.deal(1, **options)
    step, paid, chance = batch.reset(), 0, np.random.default_rng(0)
    assert np.array_equal(games.state(), batch.state())
    while not games.is_over[0]:
        actions = eager(step.action_mask, chance)
        games.step(actions)
        step = batch.step(actions)
        paid = paid + step.rewards
        assert np.allclose(games.returns(reward), paid, atol=1e-5)
    assert paid.any()


def test_what_goes_in_and_comes_out_is_a_copy():
    game, batch = position(hand=[7]), BatchEnv(2, seed=0)
    batch.reset(games=GameBatch([game, game]))
    games, before = batch.games(), game.to_dict()
    for other in (games[:], games[[0, 1]], games.copy(), copy.copy(games), copy.deepcopy(games)):
        other.step([discard(7)] * 2)
    games[0].step(discard(7))
    games.hands[:] = games.seeds[:] = games.player[:] = 3
    assert told(games) == [before] * 2
    games.step([discard(7), -1])
    assert told([game, *batch.games()]) == [before] * 3


@pytest.mark.parametrize("protocol", [2, 5])
def test_a_pickled_batch_goes_on_alike(protocol):
    games = in_play(match=True)
    ends = [
        told(advance(one, 40, np.random.default_rng(0)))
        for one in (pickle.loads(pickle.dumps(games, protocol)), games)
    ]
    assert ends[0] == ends[1]


def test_a_batch_from_buffers_that_are_read_only_can_be_stepped():
    buffers = []
    data = pickle.dumps(GameBatch([position(hand=[7])]), 5, buffer_callback=buffers.append)
    games = pickle.loads(data, buffers=[bytes(buffer) for buffer in buffers])
    games.step([discard(7)])
    assert games.player.tolist() == [1]


def pickled_with(fields, holder):
    """As a release whose states have these fields would pickle it."""
    states = states_of(holder)
    kinds = [(name, STATE[name] if name in STATE.names else "i1") for name in fields]
    other = np.zeros(len(states), np.dtype(kinds, align=True))
    for name in set(fields) & set(STATE.names):
        other[name] = states[name]
    holder._states = other
    return pickle.dumps(holder)


@pytest.mark.parametrize(
    "made", [Game.copy, lambda game: game.view(0), lambda game: GameBatch([game])]
)
def test_no_kernel_gets_the_states_of_another_release(made):
    game = position(hand=[7])
    earlier = pickle.loads(pickled_with(STATE.names[:-3], made(game)))
    assert states_of(earlier).tobytes() == states_of(made(game)).tobytes()
    with pytest.raises(SkipBoError, match="pickled by another release"):
        pickle.loads(pickled_with([*STATE.names, "later"], made(game)))


def test_a_round_of_a_match_stands_by_itself():
    game = position([40, 10], round=3, stock=[1]).game
    games = GameBatch([game])
    assert games.view(0, 0).totals == (0, 0)
    games.step([play("stock")])
    assert games.returns().tolist() == [[1, -1]]


def test_an_action_may_be_a_number_a_move_or_the_notation():
    games = GameBatch([position(hand=[7])] * 4)
    games.step([discard(7), Move.parse("7>D1"), "7>d1", -1])
    assert games.player.tolist() == [1, 1, 1, 0]


def test_a_batch_without_rows_answers_with_none():
    games = in_play()[[]]
    games.step([])
    answers = [games.observe(), games.returns(), games.state(), games.sample(3), games.hands]
    assert [len(answer) for answer in answers] == [0] * 5


_NUMBERS = st.integers(-5, 4)
_ENDS = st.none() | st.integers(-7, 7)
PICKS = (
    st.builds(slice, _ENDS, _ENDS, st.sampled_from([None, 1, 2, -1]))
    | st.lists(_NUMBERS, max_size=8)
    | st.lists(_NUMBERS, max_size=8).map(lambda rows: np.array(rows, np.int16))
    | st.lists(st.booleans(), min_size=5, max_size=5)
)


@settings(max_examples=60)
@given(PICKS, st.booleans())
def test_rows_are_picked_and_replaced_as_in_numpy(rows, match):
    games, order = in_play(match=match), np.arange(5)
    seeds = games.seeds
    assert games[rows].seeds.tolist() == seeds[rows].tolist()
    others = order[rows][::-1].copy()
    games[rows], order[rows] = games[others], others
    assert games.seeds.tolist() == seeds[order].tolist()


def test_a_batch_can_be_reordered_into_itself_or_filled_with_one_game():
    games = in_play()
    before = told(games)
    games[::-1] = games
    assert told(games) == before[::-1]
    games[1:3] = games[-1]
    assert told(games[:3]) == [before[-1], before[0], before[0]]


@pytest.mark.parametrize("name", SHORT)
@pytest.mark.parametrize("match", [False, True])
def test_a_sample_looks_the_same_from_its_seat(name, match):
    games, seats = in_play(name, match), [1, 0, 1, 1, 0]
    worlds = games.sample(3, seed=0, seats=seats)
    for observation in ("planes", "cards"):
        seen = games.observe(observation, seats).repeat(3, axis=0)
        assert np.array_equal(worlds.observe(observation, np.repeat(seats, 3)), seen)
    assert len({row.tobytes() for row in worlds.state()}) == 15
    assert told(worlds) == told(games.sample(3, seed=0, seats=seats))
    assert type(worlds[0]) is (Match if match else Game)


def _assign(games, rows, others):
    games[rows] = others


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda games: games[5], "no row 5; the batch has 5"),
        (lambda games: games[[0, -6]], "no row -6"),
        (lambda games: games[np.array([2**64 - 1], np.uint64)], "no row 1844"),
        (lambda games: games[[True, False]], "each of the 5 rows, not 2"),
        (lambda games: games[[0.0]], "pick rows with"),
        (lambda games: games[0, 1], "pick rows with"),
        (lambda games: games[True], "pick rows with"),
        (lambda games: games[::0], "pick rows with"),
        (lambda games: games.view(0, 2), "seat must be .* 0 to 1"),
        (lambda games: games.observe(seats=[0, 1]), "each of the 5 rows"),
        (lambda games: games.observe(seats=[0, 1, 0, -1, 0]), "seat of row 3"),
        (lambda games: games.observe("plane"), "did you mean 'planes'"),
        (lambda games: games.returns("score"), "unknown reward"),
        (lambda games: games.sample(0), "repeats"),
        (lambda games: games.sample(seats=True), "seats must be"),
        (lambda games: games.sample(10**7), "use fewer games"),
        (lambda games: _assign(games, [0, 1, 2], games[:2]), "2 games don't fit 3 rows"),
        (lambda games: _assign(games, [0, 9], games[3:]), "no row 9"),
        (lambda games: _assign(games, [0, 1], [games[2], Game()]), "stock_size=30"),
        (lambda games: _assign(games, 0, GameBatch.deal(1)), "stock_size=30"),
        (lambda games: _assign(games, 0, Match(games.rules)), "never both"),
        (lambda games: _assign(games, 0, games.view(0, 0)), "a Game or a Match"),
        (lambda games: games.step([-1] * 4), "expected 5 actions"),
        (lambda games: games.step(games.action_mask.argmax(1)), "game 4 is over"),
        (lambda games: games.step(np.full(5, 2**64 - 1, np.uint64)), "game 0"),
        (lambda _: GameBatch([]), "GameBatch.deal"),
        (lambda _: GameBatch(1024), "GameBatch.deal"),
        (lambda _: GameBatch([Game(), Game(Rules(players=3))]), "players=3"),
        (lambda _: GameBatch([Match(), Game()]), "never both"),
        (lambda _: GameBatch.deal(0), "number of games"),
        (lambda _: GameBatch.deal(1, player=3), "players"),
    ],
)
def test_a_mistake_is_named_and_changes_nothing(call, message):
    games = in_play()
    with pytest.raises(SkipBoError, match=message):
        call(games)
    assert told(games) == told(in_play())


@pytest.mark.parametrize("action", [PASS, -2, 105, 2**70, 48.0, None, "S>B5"])
def test_an_illegal_action_names_its_row_and_steps_none(action):
    games = GameBatch([position(hand=[7])] * 3)
    with pytest.raises(IllegalMoveError, match="game 2"):
        games.step([discard(7), -1, action])
    assert games.player.tolist() == [0, 0, 0]


@pytest.mark.parametrize("make", [BatchEnv, GameBatch.deal])
def test_more_games_than_the_memory_holds_are_refused(make, monkeypatch):
    monkeypatch.setattr("skipbo_env.base.checks._MEMORY", 4e9)
    with pytest.raises(SkipBoError, match=r"there are 4\.0 GB; use fewer games"):
        make(10**7)


def test_a_column_of_the_action_mask_picks_the_rows_where_the_action_is_legal():
    games = GameBatch.deal(64, seed=0)
    legal = games.action_mask[:, 0]
    assert 0 < len(games[legal]) == legal.sum()
    assert games[legal].action_mask[:, 0].all()
    with pytest.raises(SkipBoError, match="give row numbers as int64"):
        games[np.arange(64, dtype=np.int8)]


def test_an_environment_that_was_never_seeded_deals_again_from_its_own_seed():
    batch, aec = BatchEnv(2), env()
    first = batch.reset().observation
    assert (batch.reset(seed=batch.np_random_seed).observation == first).all()
    deals = []
    for seed in (None, aec.np_random_seed, 2**127 + 5, 2**127 + 5):
        aec.reset(seed=seed)
        deals.append(aec.game.to_dict())
    assert deals[0] == deals[1] != deals[2] == deals[3]


_SCALARS = st.integers(-7, 7) | st.sampled_from([None, True, 1.0, "0", 48, 104, 2**63, -(2**70)])
_ARRAYS = st.builds(
    lambda seed, shape, kind, high: (
        np.random.default_rng(seed).integers(-1, high, shape).clip(seed % 2 - 1).astype(kind)
    ),
    st.integers(0, 99),
    st.sampled_from([(), (0,), (1,), (5,), (5,), (5, 1), (5, 2, 14), (5, 3, 14)]),
    st.sampled_from(["i1", "u1", ">i4", "i8", "u8", "f4", "?", "O"]),
    st.sampled_from([1, 2, 7, 300]),
)
ANYTHING = _SCALARS | _ARRAYS | PICKS | st.lists(_SCALARS | st.lists(_SCALARS), max_size=5)
CALLS = [
    lambda games, value: games[value],
    lambda games, value: _assign(games, value, games[2]),
    lambda games, value: _assign(games, slice(2), value),
    lambda games, value: games.view(value, 0),
    lambda games, value: games.view(0, value),
    lambda games, value: games.step(value),
    lambda games, value: games.observe("cards", value),
    lambda games, value: games.observe(value),
    lambda games, value: games.observe(pad_seats=value),
    lambda games, value: games.sample(value, 0),
    lambda games, value: games.sample(1, 0, seats=value),
    lambda games, value: games.sample(1, 0, hands=value),
    lambda games, value: games.returns(value),
    lambda games, value: games.view_keys(value),
]


@settings(max_examples=150)
@given(st.sampled_from(list(SHORT)), st.booleans(), ANYTHING)
def test_any_argument_works_or_is_refused_and_changes_nothing(name, match, value):
    for call in CALLS:
        games = in_play(name, match)
        before = games.state()
        try:
            result = call(games, value)
        except SkipBoError:
            assert np.array_equal(games.state(), before)
            continue
        games = result if isinstance(result, GameBatch) else games
        advance(games, 2, np.random.default_rng(0))
        for game in games[:2]:
            assert type(game).from_dict(game.to_dict()).to_dict() == game.to_dict()


@settings(max_examples=60)
@given(st.sampled_from(list(SHORT)), st.integers(0, 2**32), st.integers(0, 3))
def test_proposed_hands_are_dealt_exactly_or_refused(name, seed, changes):
    games, chance = in_play(name), np.random.default_rng(seed)
    seats = chance.integers(games.rules.players, size=len(games))
    hands = games.sample(seed=seed, seats=seats).hands
    for _ in range(changes):
        hand = hands[chance.integers(len(games)), chance.integers(games.rules.players)]
        hand[:] = np.roll(hand, chance.integers(14))
    try:
        worlds = games.sample(seed=0, seats=seats, hands=hands)
    except SkipBoError:
        assert changes
        return
    assert np.array_equal(worlds.hands, hands)
    assert np.array_equal(worlds.view_keys(seats), games.view_keys(seats))
    assert told(GameBatch(map(Game.from_dict, told(worlds)))) == told(worlds)
