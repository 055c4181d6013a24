"""The standard benchmark's tests. A change here, or to an opponent's play, needs a new VERSION."""

from typing import NamedTuple

from skipbo_agents.arena.play.contest import Contest
from skipbo_env import Rules

VERSION = 1


class Test(NamedTuple):
    name: str
    opponent: str
    games: int
    rules: Rules
    match: bool = False

    def contest(self, tuning: bool, most: int, luck: bool = False) -> Contest:
        """Each test has deals of its own, and other ones for tuning."""
        stream = f"{'tuning' if tuning else 'benchmark'}-{VERSION}-{self.name}"
        return Contest(self.rules, 2, min(self.games, most), 0, stream, self.match, luck=luck)


_DUEL = Rules(players=2, deck="skipbo", stock_size=30)
SUITE = (
    Test("duel-greedy", "greedy", 1000, _DUEL),
    Test("duel-blocker", "blocker", 600, _DUEL),
    Test("duel-planner", "planner", 600, _DUEL),
    Test("duel-ppo", "ppo", 600, _DUEL),
    Test("duel-champion", "champion", 600, _DUEL),
    Test("four-players", "planner", 400, Rules(players=4, stock_size=15)),
    Test("six-players", "blocker", 360, Rules(players=6, stock_size=15)),
    Test("partners", "planner", 300, Rules(players=4, stock_size=15, partners=True)),
    Test("two-decks", "planner", 300, Rules(deck="two_decks", stock_size=20)),
    Test("three-decks", "planner", 200, Rules(deck="three_decks", stock_size=30)),
    Test("hidden-discards", "planner", 200, Rules(stock_size=30, visible_discards="top")),
    Test("match", "planner", 100, Rules(stock_size=15, scoring="winner_points", target=30), True),
)
