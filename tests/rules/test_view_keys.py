"""Keys and equality of views."""

import pickle

import numpy as np
from helpers import position, position_dict, step
from rule_sets import every_rule_set, everything_in, moments

from skipbo_env import Game, GameBatch, Match


def test_views_are_equal_wherever_their_cards_lie_in_memory():
    for seed, rules in enumerate(every_rule_set()[::3]):
        for game in moments(rules, seed, every=70):
            rebuilt, seats = Game.from_dict(game.to_dict()), np.arange(rules.players)
            views = [game.view(seat) for seat in seats]
            assert views == [rebuilt.view(seat) for seat in seats]
            assert set(views) == set(pickle.loads(pickle.dumps(views)))
            assert views[0] == views[0].sample_game(seed).view(0)
            keys = GameBatch([rebuilt] * rules.players).view_keys(seats)
            assert keys.tolist() == [view.key for view in views]


def test_views_that_differ_have_different_keys():
    seen = {}
    for rules in every_rule_set()[::9]:
        for game in moments(rules, seed=1, every=1):
            view = game.view(0)
            told = everything_in(view) | {"turn": None, "history": None}
            assert seen.setdefault(view.key, told) == told
    assert len(seen) > 1000


def test_the_order_of_moves_counts_for_equality_but_not_for_the_key():
    game = position(hand=[1, 6, 9], builds=[0, 5])
    one = step(game.copy(), "1>B1", "6>B2").view(0)
    other = step(game, "6>B2", "1>B1").view(0)
    assert (one.key == other.key, one == other) == (True, False)


def test_the_turn_counts_for_equality_but_not_for_the_key():
    one, other = position(turn=2).view(0), position(turn=4).view(0)
    assert (one.key == other.key, one == other) == (True, False)


def test_rules_totals_passes_seats_and_buried_cards_count_for_the_key():
    table = position_dict(discards=[[5, 6, 7]])
    games = [
        Game.from_dict(table),
        Match.from_dict(table),
        position(discards=[[6, 5, 7]]),
        position(discards=[[5, 6], [7]]),
        position(discards=[[5, 6, 7]], passes=1),
        position(discards=[[5, 6, 7]], totals=[0, 1]),
        position(discards=[[5, 6, 7]], blocked="draw"),
    ]
    assert len({game.view(seat).key for game in games for seat in (0, 1)}) == 14
    assert games[0].view(0) != "a view"
