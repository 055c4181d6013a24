import hashlib
from itertools import islice

import pytest
from helpers import eager_actions, position
from mock_model import rules_in, view_in
from rules.rule_sets import every_rule_set, moments

from skipbo_env import Game, IllegalMoveError, Match, NotationError, Rules
from skipbo_env.text import VERSION, describe, describe_rules, parse_reply, playable


def views_in_play():
    for seed, rules in enumerate(every_rule_set()):
        for game in islice(moments(rules, seed, 67), 5):
            if not game.is_over:
                yield game.view(game.current_player)


def test_the_text_tells_all_that_the_seat_sees():
    for view in views_in_play():
        read = view_in(f"{describe_rules(view.rules)}\n{describe(view, legal_moves=False)}")
        for field in ("hand", "builds", "discards", "unseen_counts", "stock_tops", "moves"):
            assert getattr(read, field) == getattr(view, field)
        assert sorted(read.completed) == sorted(view.completed)
        assert rules_in(describe_rules(view.rules)).stock_sizes == view.rules.stock_sizes


def test_the_text_is_the_same_wherever_the_hidden_cards_lie():
    for view in views_in_play():
        assert describe(view.sample_game(1).view(view.seat)) == describe(view)


def test_the_others_last_moves_and_the_legal_ones_are_told():
    game = position(hand=[1, 7])
    game.step("1>B2")
    game.step("7>D3")
    view = game.view(1)
    legal = f"\nLegal now: {', '.join(map(str, view.moves))}"
    assert describe(view, legal_moves=False).endswith("Seat 0 just played: 1>B2, 7>D3")
    assert describe(view) == describe(view, legal_moves=False) + legal


def test_a_match_has_its_scoring_and_its_points():
    rules = Rules(scoring="mattel", target=250)
    assert "25 points" in describe_rules(rules)
    assert "reach 250" in describe_rules(rules)
    assert "points" not in describe_rules(rules, match=False) + describe(Game(rules, 0).view(0))
    assert "(you): 0 points" in describe(Match(rules, 0).view(0))


def test_the_wording_of_version_1_stays():
    texts = []
    for rules in (
        Rules(stock_size=5),
        Rules.preset("mini", 3, head_start=(2, 0, 0), forced_ones=True, no_wild_discards=True),
        Rules(4, "three_decks", 4, True, visible_discards="top", blocked="draw", scoring="mattel"),
    ):
        texts += describe_rules(rules), describe_rules(rules, match=False)
        for game in (Game(rules, 1), Match(rules, 1)):
            texts += [describe(game.view(0)) for _ in islice(eager_actions(game, 1), 150)]
    assert (VERSION, hashlib.sha256("".join(texts).encode()).hexdigest()[:16]) == (
        1,
        "2ed180397648ee42",
    )


@pytest.mark.parametrize(
    "reply",
    [
        "MOVES: W>B1, 10>D1",
        "I thought of 3>B2.\r\nmoves: w>b1,10>d1.\r\nGood luck!",
        "MOVES: **W>B1**, `10>D1`.",
        "**MOVES:** W>B1, 10>D1",
        "### __Moves__: W \\> B1, 10 -> D1",
        "```\n- **MOVES: W>B1, 10>D1.**\n```",
        "MOVES: pass\nNo, better:\nMOVES: W>B1, 10>D1",
        "<think>\nMOVES: pass\n</think>MOVES: W>B1, 10>D1<think>\nMOVES: pass\n</think>",
        "MOVES: W>B1, 10>D1\n<THINKING>never closed\nMOVES: pass",
        "MOVES: W>B1, 10>D1\nThe legal moves: 3>B2",
    ],
)
def test_the_last_moves_line_is_read(reply):
    assert list(map(str, parse_reply(reply))) == ["W>B1", "10>D1"]


@pytest.mark.parametrize(
    ("reply", "reason"),
    [
        (" \n", "is empty"),
        (None, "is text"),
        ("I play W>B1.", "no MOVES: line"),
        ("<think>\nMOVES: W>B1", "no MOVES: line"),
        ("MOVES: W>B1\n</think>Hmm.", "no MOVES: line"),
        ("MOVES: W>B1 or 3>B1", "'W>B1 or 3>B1' is not one move"),
        ("MOVES: W>B1 2>B1", "is not one move"),
        ("MOVES: 1 2>B1", "is not one move"),
        ("MOVES: W>B1, then I discard", "is not one move"),
        ("MOVES: W>B1\nMOVES:", "is not one move"),
        ("MOVES: W>B1\nNo, rather MOVES: 3>B1", "start of its line"),
        ("# " * 500_000, "no MOVES: line"),
    ],
    ids=lambda value: repr(value)[:30],
)
def test_a_reply_is_never_guessed_at(reply, reason):
    with pytest.raises(NotationError, match=reason):
        parse_reply(reply)


@pytest.mark.parametrize(
    ("moves", "played"),
    [("1>B1, 2>B1", 2), ("1>B1, 7>D1, 2>B1", 2), ("1>B1, 2>B1, S>B1, 9>B4", 3)],
)
def test_a_reply_is_played_until_the_turn_ends_or_a_hidden_card_shows(moves, played):
    view, moves = position(hand=[1, 2, 7], stock=[9, 3]).view(0), parse_reply(f"MOVES: {moves}")
    assert playable(view, moves) == moves[:played]


def test_one_illegal_move_spoils_the_reply():
    with pytest.raises(IllegalMoveError, match="move 2, 7>B1, is illegal: build pile 1 needs 2"):
        playable(position(hand=[1, 7]).view(0), parse_reply("MOVES: 1>B1, 7>B1"))
