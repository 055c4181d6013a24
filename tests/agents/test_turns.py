"""`turns` against a plain search through every legal move."""

import numpy as np
import pytest
from gymnasium.spaces import Box
from helpers import W, eager_actions, position, step

from skipbo_agents import turns
from skipbo_env import Game, GameBatch, Match, Observation, Rules, SkipBoError, encode

TABLES = [
    Rules(),
    Rules(4, partners=True, visible_discards="top"),
    Rules(3, "three_decks", stock_size=4, max_turns=9),
]


def lines(game, **options):
    found = turns(GameBatch([game]), **options)
    return [" ".join(map(str, found.moves(option))) for option in range(len(found))]


def moments(rules, kind=Game, every=17):
    game = kind(rules, seed=5)
    played = zip(range(400), eager_actions(game), strict=False)
    return GameBatch([game.copy() for n, _ in played if n % every == 0 or game.is_over])


def outcome(view):
    """What a line leads to, whichever pile is which."""
    piles = tuple(sorted(view.discards[0]))
    hand = view.hand if view.turn else "drawn anew"
    return hand, tuple(sorted(view.build_heights)), piles


def every_outcome(view):
    if view.is_over or view.hidden_card_shows or view.current_player != view.seat:
        return {outcome(view)}
    return set().union(*(every_outcome(view.after(move)) for move in view.moves))


def test_without_wilds_or_stock_cards_the_options_are_all_the_distinct_outcomes():
    game = position(hand=[2, 3, 4, 9], builds=[1, 2, 2, 6], discards=[[3], [8]], stock=[12, 12])
    found = [outcome(step(game.copy(), *line.split()).view(0)) for line in lines(game, limit=9999)]
    assert len(found) > 50
    assert set(found) == every_outcome(game.view(0))
    assert len(found) < 1.5 * len(set(found))  # two piles can come to hold the same cards


def test_a_stock_card_may_be_held_back_but_no_play_comes_before_it_that_could_wait():
    found = lines(position(hand=[6, 9], stock=[2, 1], builds=[0, 5]))
    assert found == ["S(1)>B1", "6>D1", "9>D1", "6>B2 9>D1"]


def test_a_wild_is_kept_where_the_number_is_in_hand():
    found = lines(position(hand=[W, 1], stock=[9, 9]))
    assert found == ["1>B1 W>B1", "1>B1 W>B2", "W>D1", "1>D1", "1>B1 W>D1"]


def test_an_empty_hand_passes():
    found = turns(GameBatch([position(rest="buried", passes=1, stock=[9], discards=[[9]])]))
    assert [str(move) for move in found.moves(0)] == ["pass"]
    assert found.ends_round.tolist() == [True]
    assert found.returns().tolist() == [[1, -1]]


def test_the_observation_comes_before_any_draw():
    def sizes(view):
        return [*view.hand_sizes, view.draw_size, len(view.completed), view.current_player]

    game = position(hand=[12], builds=[11], rest="buried", stock=[9, 9], completed=[1])
    seen = turns(GameBatch([game])).observe(Observation(sizes, Box(0, 200, (5,), np.int64)))
    assert seen[:2].tolist() == [[0, 0, 0, 13, 0], [0, 0, 0, 1, 1]]


@pytest.mark.parametrize("kind", [Game, Match])
@pytest.mark.parametrize("rules", TABLES)
def test_each_option_is_what_its_moves_lead_to(rules, kind):
    games, generator = moments(rules, kind, every=7), np.random.default_rng(0)
    found, before = turns(games), games.copy()
    assert found.row.tolist() == sorted(found.row)
    assert set(found.row) == set(np.flatnonzero(~games.is_over))
    chosen = found.best(generator.random(len(found)) + found.stock_cards + found.ends_round)
    returns = {reward: found.returns(reward) for reward in ("win", "points", "progress")}
    found.play(chosen)
    assert ((chosen == -1) == before.is_over).all()
    for row in np.flatnonzero(chosen >= 0):
        option, game = chosen[row], before[row]
        view, moves = game.view(game.current_player), found.moves(option)
        for move in moves:
            view = view.after(move)
        assert step(game, *moves).to_dict() == games[row].to_dict()
        assert found.ends_round[option] == view.is_over
        stocks = before.view(row, 0).stock_sizes
        assert found.stock_cards[option] == sum(stocks) - sum(view.stock_sizes)
        if view.draw_size == before.view(row, 0).draw_size:
            for name in ("planes", "history"):
                assert (found.observe(name, options=[option]) == encode(view, name)).all()
    for reward, paid in returns.items():
        assert (paid[chosen[chosen >= 0]] == games.returns(reward)[chosen >= 0]).all()


@pytest.mark.parametrize("rules", TABLES[:2])
def test_no_hidden_card_has_any_effect(rules):
    games = moments(rules, Match, every=40)
    one, other = turns(games, 60), turns(games.sample(seed=1), 60)
    for name in ("planes", "history", "moves"):
        assert (one.observe(name, pad_seats=True) == other.observe(name, pad_seats=True)).all()
    assert (one.returns("progress") == other.returns("progress")).all()


def test_at_the_limit_a_row_keeps_its_stock_cards_and_says_that_it_is_not_complete():
    wilds = position(hand=[W] * 5, stock=[3, 12], discards=[[W] * 3] * 4, builds=[0, 1, 2, 3])
    games = GameBatch([wilds, position(hand=[7])])
    for limit in (1, 20, 512):
        found = turns(games, limit)
        assert np.bincount(found.row).tolist() == [limit, 1]
        assert (found.stock_cards[0], found.complete.tolist()) == (1, [False, True])
    assert not turns(games, 10**9).complete[0]


def test_many_rows_give_what_each_would_alone():
    games = moments(Rules())
    alone, many = turns(games), turns(games[np.tile(np.arange(len(games)), 50)])
    assert len(many) == 50 * len(alone) > 2**16
    assert (many.observe(options=slice(-len(alone), None)) == alone.observe()).all()


def test_a_batch_that_is_over_or_empty_has_no_options():
    for games in (GameBatch([step(position(stock=[1]), 0)]), GameBatch.deal(1)[:0]):
        found = turns(games)
        assert (len(found), found.observe().shape[0], found.returns().shape) == (0, 0, (0, 2))
        assert found.best([]).tolist() == [-1] * len(games)
        found.play(found.best([]))


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda found: found.play([1, 1]), "1 is not an option of row 1; give one from 2 to 2"),
        (lambda found: found.play([0, 3]), "3 is not an option of row 1"),
        (lambda found: found.play([-2, 2]), "-2 is not an option of row 0"),
        (lambda found: found.play([0]), r"shape \(2,\), one for each row"),
        (lambda found: found.play([0.0, 2.0]), "whole numbers"),
        (lambda found: found.best([1, 2]), r"shape \(3,\), one for each option"),
        (lambda found: found.best([1, np.nan, 2]), "option 1 is NaN"),
        (lambda found: found.best(None), "must be numbers"),
        (lambda found: found.moves(-1), "from 0 to 2"),
        (lambda found: found.observe(options=[-1]), "leave out the -1"),
        (lambda found: found.observe(options=[3]), "no row 3"),
        (lambda found: found.observe("plane"), "planes"),
        (lambda found: found.returns("wins"), "win"),
        (lambda found: turns(Game()), "takes a GameBatch"),
        (lambda found: turns(GameBatch.deal(1), 0), "limit must be"),
    ],
)
def test_a_mistake_is_named_and_changes_nothing(call, message):
    games = GameBatch([position(hand=[7, 8]), position(hand=[7])])
    found = turns(games)
    with pytest.raises(SkipBoError, match=message):
        call(found)
    found.play([-1, 2])
    assert games.player.tolist() == [0, 1]


def test_play_refuses_games_that_have_changed():
    games = GameBatch.deal(2, seed=0)
    found = turns(games)
    games[1] = games.sample(seed=0)[1]
    with pytest.raises(SkipBoError, match="have changed"):
        found.play(found.best(found.stock_cards))


@pytest.mark.parametrize("rules", [*TABLES, Rules(visible_discards="top", forced_ones=True)])
def test_the_features_of_options_are_those_of_their_views(rules):
    found = turns(moments(rules), limit=60)
    afresh = Observation(lambda view: encode(view, "features"), Box(0, 9999, (228,), np.int32))
    features = found.observe("features")
    assert np.array_equal(features, found.observe(afresh))
    picked = np.random.default_rng(0).permutation(len(found))[:200]
    assert np.array_equal(found.observe("features", options=picked), features[picked])


def test_an_option_that_is_picked_twice_has_the_same_features_both_times():
    found = turns(GameBatch.deal(30, seed=0, stock_size=1))
    assert found.ends_round.any()
    twice = found.observe("features", options=np.arange(len(found)).repeat(2))
    assert np.array_equal(twice, found.observe("features").repeat(2, axis=0))


def test_values_try_every_discard_only_after_the_best_plays():
    found = turns(GameBatch([position(hand=[1, 2, 7, 9], stock=[11, 11])] * 2))
    names = [" ".join(map(str, found.moves(option))) for option in range(len(found))]
    asked = []

    def judge(options):
        asked.append([names[option] for option in options if found.row[option] == 1])
        return [(names[option].count(">B") == 1) + ("7>D" in names[option]) for option in options]

    values = found.values(judge, refined=1)
    assert asked == [["9>D1", "1>B1 9>D1", "1>B1 2>B1 9>D1"], ["1>B1 2>D1", "1>B1 7>D1"]]
    assert np.isfinite(values).sum() == 10
    assert [names[option] for option in found.best(values)] == ["1>B1 7>D1"] * 2


@pytest.mark.parametrize("limit", [2, 512])
def test_values_that_refine_every_line_leave_out_no_option(limit):
    found = turns(moments(Rules()), limit)
    assert np.array_equal(found.values(lambda options: options, 10**6), np.arange(len(found)))
    with pytest.raises(SkipBoError, match="one for each option"):
        found.values(lambda options: options[1:])
