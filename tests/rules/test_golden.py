"""What a seed deals is fixed for good, since every saved record depends on it.

If one of these fails, mend the code. The expected values never change.
"""

import pytest
from helpers import SAMPLES

import skipbo_agents
from skipbo_env import Game, Rules, read_records
from skipbo_env.files.records import Result


@pytest.mark.parametrize(
    ("rules", "seed", "hand", "stock_tops"),
    [
        (Rules(), 0, (3, 5, 8, 9, 10), (4, 12)),
        (Rules(3, "two_decks"), 1, (4, 5, 6, 8, 11), (5, 0, 7)),
        (Rules(6, "three_decks"), 2**64 - 1, (1, 1, 4, 7, 9), (6, 9, 3, 13, 1, 3)),
    ],
)
def test_a_seed_deals_the_same_cards(rules, seed, hand, stock_tops):
    view = Game(rules, seed).view(0)
    assert (view.hand, view.stock_tops) == (hand, stock_tops)


@pytest.mark.parametrize(
    ("line", "length", "result"),
    [
        (0, 235, Result("won", (1,))),
        (1, 127, Result("won", (1,))),
        (2, 183, Result("won", (2, 5))),
        (3, 207, Result("won", (0,), totals=(6, 10, 11))),
    ],
)
def test_greedy_plays_the_golden_games_move_for_move(line, length, result):
    record = list(read_records(SAMPLES / "records_v1.jsonl"))[line]
    game, greedy = record.start(), skipbo_agents.load("greedy")
    for action in record.actions:
        assert greedy.act(game.view(game.current_player)) == action
        game.step(action)
    assert (len(record.actions), record.result) == (length, result)
