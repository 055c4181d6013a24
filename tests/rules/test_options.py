"""The decks, the defaults and the presets, and the rules that can't be played."""

import dataclasses
import inspect
import re
import runpy
from collections import Counter
from pathlib import Path

import numpy as np
import pytest
from rule_sets import all_cards, every_rule_set

from skipbo_env import Game, Match, Rules, RulesError
from skipbo_env.rules.words import describe_rules, rules_in_words


@pytest.mark.parametrize(
    ("options", "wilds", "copies", "top", "cards"),
    [
        ({}, 18, 12, 12, 162),
        ({"jokers_per_deck": 4}, 18, 12, 12, 162),
        ({"deck": "two_decks"}, 12, 8, 12, 108),
        ({"deck": "two_decks", "jokers_per_deck": 0}, 8, 8, 12, 104),
        ({"deck": "three_decks"}, 6, 12, 13, 162),
        ({"deck": "three_decks", "jokers_per_deck": 0}, 0, 12, 13, 156),
        ({"deck": "three_decks", "jokers_per_deck": 4}, 12, 12, 13, 168),
    ],
)
def test_each_deck_holds_its_cards(options, wilds, copies, top, cards):
    rules = Rules(**options)
    dealt = Counter(all_cards(Game(rules, seed=0).to_dict()))
    assert dealt == Counter({0: wilds, **dict.fromkeys(range(1, top + 1), copies)})
    assert (rules.top, dealt.total()) == (top, cards)


@pytest.mark.parametrize(
    ("deck", "sizes"),
    [
        ("skipbo", [30, 30, 15, 15, 15]),
        ("two_decks", [20, 20, 10, 10, 10]),
        ("three_decks", [30, 30, 15, 15, 15]),
    ],
)
def test_the_default_stock_is_halved_from_four_players(deck, sizes):
    assert [Rules(players, deck).stock_size for players in range(2, 7)] == sizes


def test_the_mattel_preset_has_its_stock_sizes_and_scoring():
    presets = [Rules.preset("mattel", players) for players in range(2, 7)]
    assert [rules.stock_size for rules in presets] == [30, 30, 30, 20, 20]
    assert {(rules.scoring, rules.target) for rules in presets} == {("mattel", 500)}


def test_the_short_preset_has_ten_stock_cards():
    assert Rules.preset("short", players=5) == Rules(players=5, stock_size=10)


def test_an_option_overrides_a_preset_unless_it_is_none():
    assert Rules.preset("mattel", stock_size=7).stock_size == 7
    assert Rules.preset("short", stock_size=None).stock_size == 10


def test_two_sides_score_winner_points_and_more_score_penalty_points():
    tables = [Rules(2), Rules(4, partners=True), Rules(3), Rules(6, partners=True)]
    assert [rules.scoring for rules in tables] == 2 * ["winner_points"] + 2 * ["penalty_points"]
    assert {rules.target for rules in tables} == {100}


def test_rounds_and_matches_have_limits_by_default():
    assert (Rules().max_turns, Rules().max_rounds) == (2000, 1000)


def test_any_stock_size_that_leaves_five_cards_a_player_is_allowed():
    assert Game(Rules(players=6, stock_size=22), seed=0).view(0).draw_size == 25
    assert Game(Rules(stock_size=1), seed=0).view(0).stock_sizes == (1, 1)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"players": 6, "stock_size": 30}, "need 210 cards, and the skipbo deck has 162"),
        ({"players": 6, "stock_size": 23}, "use stock_size <= 22"),
        ({"players": 1}, "players must be a whole number from 2 to 6, not 1"),
        ({"players": 7}, "from 2 to 6, not 7"),
        ({"players": 2.5}, "not 2.5"),
        ({"stock_size": 0}, "stock_size must be"),
        ({"stock_size": True}, "not True"),
        ({"stock_size": 10**5000}, "a very large int"),
        ({"deck": "two_deck"}, "did you mean 'two_decks'?"),
        ({"deck": ["skipbo"]}, "use one of: skipbo, two_decks, three_decks"),
        ({"partners": True}, "partners need 4 or 6 players, not 2"),
        ({"players": 5, "partners": True}, "partners need 4 or 6 players, not 5"),
        ({"players": 4, "partners": "no"}, "must be true or false"),
        ({"jokers_per_deck": 5}, "from 0 to 4"),
        ({"visible_discards": "none"}, "use one of: all, top"),
        ({"blocked": "tie"}, "use one of: fewest, draw"),
        ({"max_turns": 0}, "max_turns must be"),
        ({"max_rounds": 2**31}, "max_rounds must be"),
        ({"target": -1}, "target must be"),
        ({"players": 3, "scoring": "winner_points"}, "scores two sides, and this table has 3"),
        ({"stocksize": 3}, "did you mean 'stock_size'?"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_impossible_rules_are_refused_with_the_cause(options, message):
    with pytest.raises(RulesError, match=re.escape(message)):
        Rules.from_dict(options)


def test_an_unknown_preset_is_refused():
    with pytest.raises(RulesError, match="did you mean 'mattel'"):
        Rules.preset("matel")


@pytest.mark.parametrize("kind", [Game, Match])
def test_a_game_takes_nothing_but_rules_for_its_rules(kind):
    with pytest.raises(RulesError, match=r"such as Rules\(players=3\)"):
        kind(3)


def test_rules_are_frozen_values():
    rules = Rules(np.int64(3))
    assert {rules, Rules(3, stock_size=30), Rules.from_dict(rules.to_dict())} == {rules}
    assert type(rules.players) is int
    with pytest.raises(dataclasses.FrozenInstanceError):
        rules.players = 4


def test_the_manuals_table_of_options_is_current():
    script = runpy.run_path(str(Path(__file__).parents[2] / "docs" / "options_table.py"))
    page = script["PAGE"].read_text("utf-8")
    assert all(f"| `{name}` |" in page for name in inspect.signature(Rules).parameters)
    assert script["with_current_table"](page) == page, "run python docs/options_table.py"


def test_an_option_newer_than_the_formats_is_stored_only_when_it_is_set(monkeypatch):
    monkeypatch.setattr("skipbo_env.rules.rule_set._ALWAYS_WRITTEN", ())
    assert Rules().to_dict() == {}
    for rules in every_rule_set():
        assert Rules.from_dict(rules.to_dict()) == rules


def test_the_words_mention_each_option_that_is_set_and_has_an_effect():
    rules = Rules(4, partners=True, jokers_per_deck=0, blocked="draw", max_rounds=3)
    assert describe_rules(rules, match=False) == (
        "One round, 4 players as partners, stocks of 15, if nobody can play it is a draw"
    )
    assert rules_in_words(dataclasses.replace(rules, deck="two_decks"), match=True) == (
        "4 players as partners, two_decks deck, stock 15, jokers_per_deck=0, blocked=draw, "
        "max_rounds=3, winner_points to 100"
    )
