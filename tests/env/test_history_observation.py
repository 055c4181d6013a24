import pytest
from helpers import eager_actions

from skipbo_env import Game, GameBatch, Rules, encode


@pytest.mark.parametrize("visible", ["all", "top"])
def test_history_is_cards_and_then_the_views_moves(visible):
    game = Game(Rules(3, visible_discards=visible), seed=0)
    for count, _ in enumerate(eager_actions(game)):
        view = game.view(count % 3)
        tokens = encode(view, "history")
        assert (tokens == GameBatch([game]).observe("history", view.seat)).all()
        assert (tokens[:-64] == encode(view, "cards")).all()
        moves = [
            [12, (move.seat - view.seat) % 3, move.pile or 0, ago, card, move.action]
            for ago, move in reversed(list(enumerate(reversed(view.history))))
            for card in [15 if move.card is None else move.card]
        ]
        assert tokens[-64:].tolist() == moves + [[0] * 6] * (64 - len(moves))
