"""Moves, and the notation that prints and parses them."""

import pytest
from helpers import W, position
from hypothesis import given
from hypothesis import strategies as st
from rule_sets import moments

from skipbo_env import IllegalMoveError, Move, NotationError, Rules


@pytest.mark.parametrize(
    ("text", "action", "kind", "source", "source_pile", "card", "pile"),
    [
        ("S>B1", 0, "play", "stock", None, None, 0),
        ("S(7)>B2", 1, "play", "stock", None, 7, 1),
        ("12>B3", 6, "play", "hand", None, 12, 2),
        ("W>B4", 11, "play", "hand", None, W, 3),
        ("D2(W)>B1", 16, "play", "discard", 1, W, 0),
        ("PS(1)>B4", 31, "play", "partner_stock", None, 1, 3),
        ("PD4>B4", 47, "play", "partner_discard", 3, None, 3),
        ("W>D1", 48, "discard", "hand", None, W, 0),
        ("13>D4", 103, "discard", "hand", None, 13, 3),
        ("pass", 104, "pass", None, None, None, None),
    ],
)
def test_a_move_tells_its_parts(text, action, kind, source, source_pile, card, pile):
    move = Move.parse(text)
    assert (str(move), int(move), move.kind) == (text, action, kind)
    assert (move.source, move.source_pile, move.card, move.pile) == (
        source,
        source_pile,
        card,
        pile,
    )


@pytest.mark.parametrize(
    "text", ["d2>b3", " D2 > B3\n", "d2 b3", "d2b3", "D2 -> B3", "d2-b3", "d2 to b3", "D2 (5) > B3"]
)
def test_the_notation_is_read_in_any_case_and_spacing(text):
    assert Move.parse(text) == Move.parse("D2>B3")


def test_every_move_of_a_game_prints_and_parses_back():
    actions = set()
    for seed in range(3):
        for game in moments(Rules(4, "three_decks", partners=True), seed, every=1):
            for move in game.view(game.current_player).moves:
                parsed = Move.parse(str(move))
                assert (parsed, parsed.card, hash(parsed)) == (move, move.card, hash(move))
                actions.add(move.action)
    assert len(actions) > 95


def test_a_parsed_move_is_found_among_the_moves_only_with_the_right_card():
    moves = position(hand=[3, 7], stock=[3], builds=[2]).view(0).moves
    assert Move.parse("S>B1") in moves
    assert Move.parse("3>B1") in moves
    assert Move.parse("7>B1") not in moves


@pytest.mark.parametrize(
    "text",
    ["", "S", "S>B5", "D0>B1", "14>B1", "0>D1", "S>B1 S>B2", "\u0667>B1", "7" * 10**6, None, 7],
    ids=lambda text: repr(text)[:12],
)
def test_other_text_is_refused_with_examples(text):
    with pytest.raises(NotationError, match="is not a move; write it like S>B1") as refusal:
        Move.parse(text)
    assert len(str(refusal.value)) < 300


@pytest.mark.parametrize("text", ["S>D1", "D1(4)>D2"])
def test_only_a_hand_card_can_be_written_as_a_discard(text):
    with pytest.raises(NotationError, match="only a card from the hand"):
        Move.parse(text)


def spelled(*choices):
    return st.sampled_from(choices)


CARD = spelled("w", "W", "0", "1", "9", "12", "13", "14")
NEAR_MOVES = st.tuples(
    spelled("", "s", "PS", "d1", "pd4", "D5", "p"),
    st.just("") | CARD | CARD.map("({})".format),
    spelled("", " ", ">", "->", " to ", ">>"),
    spelled("b1", "B4", "d2", "b0", "ass"),
).map("".join)


@given(st.text() | NEAR_MOVES)
def test_any_text_is_a_move_or_raises_our_error(text):
    game = position(hand=[W, 1, 12], discards=[[1]], builds=[0, 11], players=4, partners=True)
    moves = game.view(0).moves
    try:
        move = Move.parse(text)
        game.step(move)
    except IllegalMoveError:
        assert game.view(0).history == ()
    else:
        assert move in moves
        assert game.view(0).history == (move,)
