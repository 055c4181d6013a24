import hashlib

import numpy as np
import pytest
from helpers import PASS, W, discard, eager_actions, play, position

from skipbo_env import Game, Rules, encode
from skipbo_env.observations import move_fields, moves

NAMES = [field.name for field in moves.FIELDS]
TABLES = [
    Rules(),
    Rules(3, "three_decks", visible_discards="top"),
    Rules(4, partners=True),
    Rules(6, "two_decks", partners=True, visible_discards="top"),
]


def row(game, action=moves.POSITION, seat=None):
    view = game.view(game.current_player if seat is None else seat)
    return dict(zip(NAMES, encode(view, "moves")[action].tolist(), strict=True))


def views(rules, every=1):
    game = Game(rules, seed=3)
    for count, _ in enumerate(eager_actions(game)):
        if count % every == 0 and not game.is_over:
            yield game.view(game.current_player)


def test_the_column_constants_follow_the_fields():
    for column, name in enumerate(NAMES):
        group, _, rest = name.upper().partition("_")
        if group in ("CARD", "UNDER"):
            assert getattr(move_fields, group) + getattr(move_fields, rest) == column
        else:
            assert getattr(move_fields, name.upper()) == column


@pytest.mark.parametrize("rules", TABLES)
def test_each_legal_action_has_a_row_that_names_its_first_equal(rules):
    for view in views(rules, every=5):
        rows = encode(view, "moves")
        assert moves.space(rules.players).contains(rows)
        assert np.flatnonzero(rows[:-1].any(axis=1)).tolist() == list(view.legal_actions)
        for action in view.legal_actions:
            equals = [a for a in view.legal_actions if (rows[a, 1:] == rows[action, 1:]).all()]
            assert rows[action, 0] == 1 + equals[0]


@pytest.mark.parametrize("rules", TABLES[::2])
def test_a_moves_row_is_the_position_that_the_rules_give_after_it(rules):
    # Not the last columns: the rival draws after a discard.
    same = slice(move_fields.HAND_SIZE, move_fields.RIVAL_HAND)
    checked = 0
    for view in views(rules, every=3):
        rows = encode(view, "moves")
        for action in view.legal_actions:
            after = view.after(action)
            reshuffled = len(after.completed) < len(view.completed) or after.draw_size == 0
            if not (after.hidden_card_shows or after.is_over or reshuffled):
                assert rows[action, same].tolist() == encode(after, "moves")[-1, same].tolist()
                checked += 1
    assert checked > 500


def test_the_way_to_the_stock_card_runs_through_buried_discards():
    game = position(hand=[2, 9], stock=[8, 5], discards=[[4, 3, 1]])
    now = row(game)
    assert (now["stock_distance"], now["stock_gaps"], now["stock_free"]) == (4, 0, 1)
    assert row(game, discard(9, pile=0))["stock_lacking"] == 3
    assert row(game, discard(9, pile=1))["stock_lacking"] == 0


def test_wilds_fill_gaps_and_a_wild_on_a_pile_uncovers_what_is_under_it():
    now = row(position(hand=[W, 9], stock=[8, 4], discards=[[2, W]]))
    assert (now["stock_gaps"], now["stock_free"], now["stock_in_reach"]) == (2, 0, 1)


def test_the_way_wraps_round_a_completed_pile():
    now = row(position(hand=[12, 1], stock=[8, 2], builds=[11, 5, 5, 5]))
    assert (now["stock_distance"], now["stock_free"]) == (2, 1)


def test_a_hand_can_be_emptied_over_several_build_piles():
    table = {"stock": [12, 12], "builds": [0, 5], "discards": [[7]]}
    now = row(position(hand=[1, 3, W, 6, 8], **table))
    assert (now["can_empty"], now["empty_wilds"]) == (1, 1)
    assert row(position(hand=[1, 3, 6, 8], **table))["hand_stuck"] == 1
    assert row(position(hand=[1], **table), play("hand"))["draws"] == 1


def test_a_play_that_serves_the_rival_shows_it_and_so_does_a_block():
    game = position(hand=[4, 5, 12], builds=[3, 8, 8, 8], seats={1: {"stock": [9, 5]}})
    served = row(game, play("hand"))
    assert row(game)["rival_gaps"] == 1
    assert (served["rival_gaps"], served["rival_chance"]) == (0, 100)
    assert served["block_free"] == 0


@pytest.mark.parametrize(("visible", "gaps"), [("all", 0), ("top", 2)])
def test_the_rivals_buried_discards_count_only_when_they_are_visible(visible, gaps):
    rival = {"stock": [9, 4], "discards": [[3, 2, 1]]}
    game = position(hand=[9], seats={1: rival}, visible_discards=visible)
    assert row(game)["rival_gaps"] == gaps


def test_the_chance_follows_the_unseen_cards():
    game = position(hand=[9], seats={1: {"stock": [9, 2]}})
    unseen = game.view(0).unseen_counts
    expected = 1 - (1 - (unseen[W] + unseen[1]) / sum(unseen)) ** 5
    assert row(game)["rival_chance"] == round(100 * expected)


def test_a_discard_is_described_by_what_it_covers():
    game = position(hand=[6, 6, 9], stock=[3, 10], discards=[[8, 7], [12]])
    fitting, odd = row(game, discard(6, pile=0)), row(game, discard(9, pile=0))
    assert (fitting["on_next"], fitting["pile_run"], fitting["card_copies"]) == (1, 2, 1)
    assert (odd["rise"], odd["disorder"], odd["under_below_stock"]) == (10, 1, 3)
    assert row(game, discard(6, pile=3))["same_as"] == 1 + discard(6, pile=2)


def test_the_partners_piles_and_stock_count():
    mate = {"stock": [3], "discards": [[2, 1]]}
    game = position(hand=[9], stock=[5, 6], seats={2: mate}, players=4, partners=True)
    assert (row(game)["partner_lacking"], row(game)["stock_lacking"]) == (1, 3)
    assert (row(game)["partner_chance"], row(game)["opponents"]) == (100, 2)


def test_the_last_stock_card_wins_and_a_pass_ends_the_turn():
    game = position(hand=[], stock=[1], rest="buried")
    assert (row(game, play("stock"))["wins"], row(game, play("stock"))["draws"]) == (1, 0)
    assert row(game, PASS)["ends_turn"] == 1


def test_a_seat_that_is_not_to_move_has_only_the_last_row():
    game = Game(seed=0)
    assert not encode(game.view(1), "moves")[:-1].any()
    assert row(game, seat=1)["ends_turn"] == 1


def test_the_encoding_never_changes():
    """Trained weights depend on every value. A change needs a new observation."""
    digest = hashlib.sha256()
    for rules in TABLES:
        for view in views(rules, every=2):
            digest.update(encode(view, "moves").tobytes())
    assert digest.hexdigest()[:16] == "94b96fcfb2c93df9"


def test_a_position_with_more_moves_than_are_tried_at_once_is_as_released():
    game = position(
        hand=[W, 1, 2, 4, 9],
        stock=[8, W],
        builds=[0, 3, 0, 10],
        discards=[[6, 5, 4, 3, 2, 2, 1], [7, W], [1], [12, 11]],
        seats={2: {"stock": [9, 1], "discards": [[3, W], [2, 1], [W], [5, 4]]}},
        players=4,
        partners=True,
    )
    assert len(game.legal_actions()) == 53
    assert hashlib.sha256(encode(game.view(0), "moves")).hexdigest()[:16] == "b83ddf116e6ddd37"
