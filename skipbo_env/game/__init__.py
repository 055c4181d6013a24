"""One game at a time: rounds, matches, views and moves, and their forms as JSON."""

from skipbo_env.game.game import Game, Match, View

__all__ = ["Game", "Match", "View"]
