"""Positions: round trips, those that people write, and those that can't be."""

import json
import re
from itertools import islice

import numpy as np
import pytest
from fuzzing import damaged_values
from helpers import PASS, W, eager_actions, position, position_dict, step
from hypothesis import given, settings
from rule_sets import all_cards, every_rule_set, everything_in, moments

from skipbo_env import Game, Match, PositionError, Rules, encode
from skipbo_env.observations import OBSERVATIONS


def through_json(game):
    return type(game).from_dict(json.loads(json.dumps(game.to_dict())))


def assert_same(one, other):
    assert one.to_dict() == other.to_dict()
    assert (one.is_over, one.ending, one.winners) == (other.is_over, other.ending, other.winners)
    views = [game.view(one.current_player) for game in (one, other)]
    assert everything_in(views[0]) == everything_in(views[1])
    for name in OBSERVATIONS:
        assert np.array_equal(*(encode(view, name, pad_seats=True) for view in views))


def test_every_position_of_a_game_round_trips():
    for seed, rules in enumerate(every_rule_set()):
        for game in moments(rules, seed, every=70):
            assert_same(through_json(game), game)


@pytest.mark.parametrize("kind", [Game, Match])
def test_a_position_has_the_same_future_with_its_reshuffles_and_deals(kind):
    game = kind(Rules(target=30), seed=2)
    list(islice(eager_actions(game), 50))
    twin = through_json(game)
    actions = list(eager_actions(game))
    assert "stock_pool" in game.to_dict()
    assert_same(step(twin, *actions), game)


def forfeited(game):
    game.forfeit(1)
    return game


ENDINGS = {
    "won": lambda **table: step(position(stock=[1], **table), "S>B1"),
    "blocked": lambda **table: step(position(stock=1, passes=2, rest="buried", **table), PASS),
    "drawn": lambda **table: step(position(passes=2, rest="buried", **table), PASS),
    "cut off": lambda **table: step(position(hand=[7], turn=1999, **table), "7>D1"),
    "forfeit": lambda **table: forfeited(position(**table)),
}


@pytest.mark.parametrize("ending", ENDINGS)
def test_a_finished_round_round_trips(ending):
    game = ENDINGS[ending](players=3)
    assert game.is_over
    assert_same(through_json(game), game)


@pytest.mark.parametrize("scoring", ["penalty_points", "mattel"])
@pytest.mark.parametrize("ending", ENDINGS)
def test_a_finished_match_round_trips(ending, scoring):
    match = ENDINGS[ending](players=3, totals=[99, 9, 99], target=100, round=999, scoring=scoring)
    twin = through_json(match)
    assert twin.is_over
    assert (twin.totals, twin.loser, twin.round) == (match.totals, match.loser, match.round)
    assert_same(twin, match)


def test_a_matchs_finished_round_is_scored_once_when_read_back():
    match = position([10, 20], stock=[1])
    assert_same(Match.from_dict(step(match.game, "S>B1").to_dict()), match)
    assert match.totals == (13, 20)


def test_a_lone_rounds_position_starts_a_match():
    match = Match.from_dict(position_dict(stock=[1]))
    assert (match.totals, step(match, "S>B1").totals) == ((0, 0), (3, 0))


def test_lists_are_bottom_first_and_keep_their_order_but_hands_are_sorted():
    given = position_dict(hand=[5, W, 2], stock=[4, 9], completed=[3, 1, 2], draw=[7, 2])
    written = Game.from_dict(given).to_dict()
    assert written["seats"][0] == {"stock": [4, 9], "hand": [W, 2, 5], "discards": [[]] * 4}
    assert (written["draw"], written["completed"]) == (given["draw"], [3, 1, 2])


def test_reading_a_position_draws_nothing_and_needs_only_the_cards():
    given = {**position_dict(hand=[7]), "rules": {"players": 2}}
    del given["turn"], given["passes"]
    assert Game.from_dict(given).view(0).hand == (7,)


def test_a_position_may_be_typed_loosely():
    clean = position_dict(deck="two_decks", hand=[W, 5, 7], turn=1000)
    loose = {" Current-Player": "0", "RULES": {"Deck": "Two Decks", "stockSize": 2e1}}
    loose |= {"Turn": "1_000", **{key: clean[key] for key in ("builds", "completed")}}
    loose["draw"] = np.array(clean["draw"])
    loose["seats"] = [{**clean["seats"][0], "hand": ("w", " 5", 7.0)}, clean["seats"][1]]
    assert Game.from_dict(loose).to_dict() == Game.from_dict(clean).to_dict()


def seats(**first):
    given = position_dict()["seats"]
    return [{**given[0], **first}, given[1]]


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"version": 2, "novelty": 1}, "version 2, and this release reads up to 1"),
        ({"bulds": []}, "unknown key 'bulds'; did you mean 'builds'?"),
        ({"Draw": []}, "'draw' and 'Draw' both set draw; keep one"),
        ({"actions": []}, "this is the record of a game"),
        ({"rules": {"players": 9}}, "players must be a whole number from 2 to 6"),
        ({"rules": {"players": 3}}, "seats must have 3 seats, not 2"),
        ({"rules": {"stock_size": 2}}, "seats[0].stock has 3 cards, and may have at most 2"),
        ({"rules": {"deck": "three_decks"}}, "don't add up to the three_decks deck"),
        ({"current_player": 2}, "current_player must be a whole number from 0 to 1"),
        ({"current_player": -1}, "current_player must be"),
        ({"builds": [[]] * 3}, "builds must have 4 piles, not 3"),
        ({"builds": [[1, 3], [], [], []]}, "builds[0] is [1, 3]; it must rise from 1"),
        ({"builds": [[W] * 12, [], [], []]}, "builds[0] has 12 cards, and may have at most 11"),
        ({"completed": [5]}, "card 5 appears 13 times, not 12"),
        ({"completed": [13]}, "a card in completed must be a whole number from 0 to 12, not 13"),
        ({"completed": [True]}, "not True"),
        ({"completed": [1.5]}, "not 1.5"),
        ({"completed": "123"}, "completed must be a list of cards"),
        ({"draw": [1] * 10**6}, "draw has 1000000 cards"),
        ({"seats": seats(hand=[1] * 6)}, "seats[0].hand has 6 cards, and may have at most 5"),
        ({"seats": seats(stock=[12])}, "card 12 appears 10 times, not 12"),
        ({"seats": [{}, {}]}, "seats[0] lacks the key 'stock'"),
        (position_dict(stock=0, seats={1: {"stock": 0}}), "two sides have empty stocks"),
        ({"turn": 2001}, "turn must be a whole number from 0 to 2000"),
        ({"passes": 3}, "passes must be a whole number from 0 to 2"),
        ({"generator": "0x" + "f" * 17}, "generator must be"),
        ({"history": [[0, "pass"]] * 65}, "history has 65 moves"),
        ({"history": [[2, "pass"]]}, "the seat in history[0] must be"),
        ({"history": [[0, 104]]}, "history[0]: 104 is not a move"),
        ({"history": [[0, "13>D1"]]}, "name a card of this deck"),
        ({"history": [[0, "S>B1"]]}, "name a card of this deck"),
        ({"history": [[0, "PS(1)>B1"]]}, "this game has no partners"),
        ({"stock_pool": [[0] * 13] * 2}, "allows 0 face-down stock cards, but there are 4"),
        ({"stock_pool": [[200] * 13] * 2}, "stock_pool[0] must be a whole number from 0 to 18"),
        ({"stock_pool": [[1] * 16] * 2}, "stock_pool[0] has 16 counts"),
        ({"forfeit": 2}, "forfeit must be"),
        ({"forfeit": 0, "passes": 2}, "a round that has ended can't be forfeited"),
        ({"match": {"totals": [100, 0]}}, "a total before this round must be"),
        ({"match": {"totals": [0, 0], "round": 1000}}, "match.round must be"),
        ({"match": {"totals": [0, 0], "scored": True}}, "match.scored is for a match that is over"),
        (
            {**position_dict(players=4, partners=True), "match": {"totals": [1, 2, 3, 2]}},
            "partners must show the same total",
        ),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_an_impossible_position_is_refused_with_the_cause(change, message):
    with pytest.raises(PositionError, match=re.escape(message)):
        Game.from_dict({**position_dict(), **change})


@pytest.mark.parametrize("value", [None, [], "{}", 3])
def test_a_position_must_be_a_table(value):
    with pytest.raises(PositionError, match="the position must be a table"):
        Match.from_dict(value)


def assert_sound(game):
    """Drive every kernel. `make test-bounds` runs this with each array index checked."""
    deck = all_cards(Game(game.rules, 0).to_dict())
    for seat in range(game.rules.players):
        view = game.view(seat)
        assert min(view.unseen_counts) >= 0
        assert all_cards(view.sample_game(seat).to_dict()) == deck
        assert all_cards(view.sample_games(1, seat)[0].to_dict()) == deck
        assert all(move.kind == "pass" or move.card <= game.rules.top for move in view.history)
        for name in OBSERVATIONS:
            encode(view, name)
    list(islice(eager_actions(game), 200))
    assert all_cards(game.to_dict()) == deck


@pytest.mark.parametrize("pool", [[4, *[0] * 12], [*[0] * 12, 12], [*[0] * 5, 12, *[0] * 7]])
def test_a_stock_pool_that_does_not_fit_the_hidden_cards_does_no_harm(pool):
    assert_sound(Game.from_dict({**position_dict(rest="buried"), "stock_pool": [pool] * 2}))


def test_a_history_that_cannot_have_happened_does_no_harm():
    history = [[1, "D4(12)>B1"], [1, "pass"], [1, "W>D1"], [0, "S(W)>B2"]] * 16
    for visible in ("all", "top"):
        assert_sound(
            Game.from_dict({**position_dict(visible_discards=visible), "history": history})
        )


@pytest.mark.parametrize("visible", ["all", "top"])
def test_a_pile_deeper_than_a_signed_byte_does_no_harm(visible):
    assert_sound(position(deck="three_decks", rest="buried", visible_discards=visible))


def late_position(kind, **rules):
    game = kind(Rules(**rules), seed=4)
    next(action for action in eager_actions(game) if "stock_pool" in game.to_dict())
    return game.to_dict()


def test_a_damaged_position_is_refused_or_sound():
    partners = {"players": 4, "partners": True, "visible_discards": "top", "deck": "two_decks"}
    good = [position_dict(hand=[1]), late_position(Game), late_position(Match, **partners)]
    accepted = []

    @settings(max_examples=3 * settings().max_examples)
    @given(damaged_values(good))
    def read(values):
        try:
            game = Match.from_dict(values)
        except PositionError:
            return
        accepted.append(game)
        assert_sound(game)

    read()
    assert accepted
