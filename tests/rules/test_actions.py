"""Action numbers, what counts as an action, and why an illegal one is refused."""

import re

import numpy as np
import pytest
from helpers import W, discard, play, position, step

from skipbo_env import Game, IllegalMoveError, Move, SkipBoError


def test_the_mask_holds_every_legal_action_and_equivalent_ones_too():
    partner = {"stock": [3], "discards": [[], [], [], [1]]}
    game = position(
        players=4,
        partners=True,
        hand=[W, 3],
        stock=[1],
        discards=[[], [3]],
        builds=[0, 0, 2, 5],
        seats={2: partner},
    )
    expected = [0, 1, 6, 8, 9, 10, 11, 18, 30, 44, 45, 48, 49, 50, 51, 60, 61, 62, 63]
    mask = game.view(0).action_mask
    assert (mask.dtype, mask.shape) == (np.int8, (105,))
    assert game.legal_actions() == mask.nonzero()[0].tolist() == expected


def test_a_king_is_the_last_card_that_can_be_discarded():
    assert position(deck="three_decks", hand=[13]).legal_actions() == [100, 101, 102, 103]


@pytest.mark.parametrize(
    "action", [76, np.int8(76), np.uint64(76), np.array(76), Move(76), Move.parse("7>D1")], ids=repr
)
def test_integers_of_any_kind_and_moves_are_actions(action):
    assert step(position(hand=[7]), action).view(0).discards[0][0] == (7,)


@pytest.mark.parametrize(
    "action",
    [105, -1, -29, 2**64 + 76, 76.0, np.float32(76), None, True, "76", [76], np.array([76])],
    ids=repr,
)
def test_what_is_not_an_action_is_refused_and_changes_nothing(action):
    game = position(hand=[7], stock=[9, 1])
    before = game.to_dict()
    with pytest.raises(IllegalMoveError, match="a Move or a whole number from 0 to 104"):
        game.step(action)
    assert game.to_dict() == before


@pytest.mark.parametrize(
    ("action", "reason"),
    [
        (play("stock"), "S(9)>B1 (action 0) is illegal: build pile 1 needs 3 or a wild"),
        (play("hand", 1), "the hand holds no 1"),
        (play("wild"), "the hand holds no wild"),
        (play("discard", pile=1), "the discard pile is empty"),
        (play("partner_stock"), "this game has no partners"),
        (discard(8), "the hand holds no 8"),
        (discard(13), "the hand holds no 13"),
        ("pass", "only a player with an empty hand may pass"),
        ("7>B1", "build pile 1 needs 3 or a wild"),
        ("5>B1", "the hand holds no 5"),
        ("D1(4)>B1", "the discard pile shows 3, not 4"),
    ],
)
def test_an_illegal_action_says_why_and_changes_nothing(action, reason):
    game = position(hand=[3, 7], stock=[9], discards=[[3]], builds=[2])
    before = game.to_dict()
    with pytest.raises(IllegalMoveError, match=re.escape(reason)):
        step(game, action)
    assert game.to_dict() == before


def test_a_finished_round_takes_no_more_actions():
    game = step(position(hand=[7], stock=[1]), "S>B1")
    with pytest.raises(IllegalMoveError, match="the game is over"):
        game.step(discard(7))


@pytest.mark.parametrize("seat", [2, -1, 1.0, None, "0"])
def test_a_seat_must_be_at_the_table(seat):
    game = Game(seed=0)
    for method in (game.view, game.forfeit):
        with pytest.raises(SkipBoError, match="seat must be a whole number from 0 to 1"):
            method(seat)


@pytest.mark.parametrize("seed", [-1, 2**64, 1.5, "1"])
def test_a_seed_must_fit_64_bits(seed):
    with pytest.raises(SkipBoError, match="seed must be a whole number from 0 to"):
        Game(seed=seed)


def test_games_without_a_seed_differ():
    assert Game().to_dict()["draw"] != Game().to_dict()["draw"]
