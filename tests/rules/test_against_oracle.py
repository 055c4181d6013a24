"""The kernels and the plain oracle play the same games, move by move."""

import random
from collections import Counter

import oracle
import pytest
from rule_sets import all_cards, every_rule_set, house_mixes, told

import skipbo_agents
from skipbo_env import Game, IllegalMoveError, Match, Rules

EXTREMES = [
    Rules.preset("mattel", players=4),
    Rules.preset("mattel", players=6, partners=True),
    Rules.preset("short", players=3),
    Rules(stock_size=1),
    Rules(stock_size=76),
    Rules(players=6, stock_size=22),
    Rules(deck="three_decks", jokers_per_deck=4, stock_size=79, visible_discards="top"),
    Rules(players=3, max_turns=20),
    Rules.preset("mini"),
    Rules.preset("spite_and_malice"),
    Rules(hand_size=1, stock_size=80),
    Rules(numbers=4, copies=1, wilds=0, hand_size=1, stock_size=1),
    *house_mixes(60, seed=1),
]


def assert_same_round(game, plain):
    position, expected = game.to_dict(), plain.position()
    assert {key: position[key] for key in expected} == expected
    assert all_cards(position) == plain.deck
    assert game.legal_actions() == plain.legal_actions()
    assert (game.ending, game.winners) == (plain.ending, plain.winners)


def assert_same_view(game, plain, viewer):
    view, expected = game.view(viewer), plain.view(viewer)
    assert {name: getattr(view, name) for name in expected} == expected
    assert told(view.history) == plain.remembered(viewer)


def play_both(rules, seed, random_share):
    game, plain = Game(rules, seed), oracle.Round(rules, seed)
    greedy, chance = skipbo_agents.load("greedy"), random.Random(seed)
    while not plain.ending:
        legal, action = plain.legal_actions(), plain.greedy()
        assert game.legal_actions() == legal
        if chance.random() < 0.05:  # a wrong card stays wrong, so this need not be at every move
            assert_same_round(game, plain)
            assert_same_view(game, plain, chance.randrange(rules.players))
        assert greedy.act(game.view(plain.mover)) == action
        if (other := chance.randrange(105)) not in legal:
            with pytest.raises(IllegalMoveError):
                game.step(other)
        if chance.random() < random_share:
            action = chance.choice(legal)
        game.step(action)
        plain.step(action)
    assert_same_round(game, plain)
    for seat in range(rules.players):
        assert_same_view(game, plain, seat)
    return plain.reached


def test_rounds_agree_under_every_rule_set_and_conserve_the_cards():
    reached = Counter()
    for seed, rules in enumerate([*every_rule_set(), *EXTREMES]):
        reached += play_both(rules, seed, random_share=0.05)
        reached += play_both(rules, 2**64 - 1 - seed, random_share=0.9)
    for event in ("won", "reshuffle", "pass", "blocked", "blocked, no winner", "empty hand"):
        assert reached[event] >= 10, event
    assert reached["partner's card"] >= 10
    assert reached["forced one"] >= 10
    assert reached["cut_off, no winner"] >= 1


@pytest.mark.parametrize(
    ("options", "ending"),
    [
        ({"players": 2, "target": 12}, "won"),
        ({"players": 4, "partners": True, "target": 12}, "won"),
        ({"players": 2, "scoring": "penalty_points", "target": 12}, "won"),
        ({"players": 5, "target": 15}, "won"),
        ({"players": 6, "partners": True, "target": 20}, "won"),
        ({"players": 3, "scoring": "mattel", "target": 150}, "won"),
        ({"players": 6, "partners": True, "scoring": "mattel", "target": 200}, "won"),
        ({"players": 3, "head_start": (0, 3, 1), "hand_size": 3, "target": 10}, "won"),
        ({"players": 3, "max_turns": 12, "max_rounds": 5}, "cut_off"),
    ],
    ids=str,
)
def test_matches_agree(options, ending):
    rules = Rules(stock_size=5, **options)
    match, plain = Match(rules, seed=7), oracle.Rounds(rules, seed=7)
    while not plain.ending:
        action = plain.game.greedy()
        match.step(action)
        plain.step(action)
        assert_same_round(match.game, plain.game)
        assert_same_view(match.game, plain.game, viewer=0)
        assert (match.round, match.ending) == (plain.round, plain.ending)
        assert (match.winners, match.loser) == (plain.winners, plain.loser)
        assert match.totals == match.view(1).totals == plain.totals
    assert match.is_over
    assert match.ending == ending
    assert match.round >= 3
