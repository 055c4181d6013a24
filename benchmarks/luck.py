"""Measure what --luck saves and costs, and check that it adds no bias.

savings  How many times fewer games give an interval as narrow, and the CPU time for a game.
bias     Adjusted scores against plain ones from very many games, also with a wrong judge.
"""

import sys
import time
from typing import Any
from unittest.mock import patch

import numpy as np
from figures import Cell, command_line, publish, score
from strength import Row, cells

from skipbo_agents import Evaluation, evaluate
from skipbo_agents.arena.play import luck
from skipbo_agents.arena.stats.intervals import AdjustedScores
from skipbo_env import Rules

SEED = 2026
SAVINGS = [
    Row("champion", "ppo", games=12_000),
    Row("blocker", "greedy", games=4000),
    Row("champion", "planner", Rules(4), 1000),
    Row("champion", "planner", Rules(4, partners=True), 1000),
    Row("planner", "blocker", Rules(stock_size=10, target=20), 400, match=True),
]
BIAS = [
    Row("planner", "greedy", Rules(stock_size=5), 4000),
    Row("blocker", "greedy", Rules(4, "two_decks", 20), 4000),
    Row("blocker", "greedy", Rules(3, stock_size=2, target=3), 4000, match=True),
]
MANY = 20  # times as many games, for the true score
SHORT_RUN, TIMED = 100, 200  # games


def play(row: Row, games: int, seed: int = SEED, **options: Any) -> tuple[Evaluation, float]:
    began = time.process_time()
    result = evaluate([row.agent, row.opponent], games, seed, row.rules, match=row.match, **options)
    return result, time.process_time() - began


def cost(row: Row, games: int) -> str:
    play(row, 2, luck=True)  # so that compiling is not timed
    (result, seconds), (_, without) = play(row, games, luck=True), play(row, games)
    return f"{1000 * (seconds - without) / result.rounds:.0f} ms"


def savings(row: Row, trial: bool) -> list[Cell]:
    games = 8 if trial else row.games
    result = play(row, games, luck=True)[0]
    plain, adjusted = (result.deal_scores(kind)[:, 0] for kind in (False, True))
    picks = np.random.default_rng(0).integers(len(plain), size=(1000, len(plain)))
    low, high = np.quantile(plain[picks].var(axis=1) / adjusted[picks].var(axis=1), [0.025, 0.975])
    short = adjusted[picks[:, : SHORT_RUN * result.deals // result.games]]
    runs = AdjustedScores(short.shape[1], short.sum(axis=1), (short**2).sum(axis=1))
    cell: list[Cell] = [
        *cells(row, result.games, score(result.agents[0]))[:-1],
        score(result.agents[0].luck_adjusted),
        f"{plain.var() / adjusted.var():.2f} ({low:.2f} to {high:.2f})",
        f"{np.mean(abs(runs.mean - adjusted.mean()) <= runs.reach()):.1%}",
        cost(row, min(games, TIMED)),
    ]
    print(cell, file=sys.stderr)  # a row takes minutes
    return cell


def wrong_judge(states: Any) -> Any:
    """It thinks that wilds and high stock cards harm seat 0, and more so after a reshuffle."""
    liking = (states["hand"][:, 0, 0] + states["stock_top"][:, 0] / 8) * (1 + states["recycled"])
    values = np.zeros((len(states), states["sides"][0]))
    values[:, 0], values[:, 1] = -liking / 10, liking / 10
    return values


def bias(row: Row, trial: bool) -> list[Cell]:
    games = 8 if trial else row.games
    true = play(row, MANY * games, SEED + 1)[0]
    with patch.object(luck, "side_chances", wrong_judge):
        wrong = play(row, games, luck=True)[0].agents[0]
    return [*cells(row, true.games, score(true.agents[0]))[:-1], games, score(wrong.luck_adjusted)]


_FIRST = ("Agent", "Against", "Table", "Games", "Score")
TABLES = {
    "savings": (savings, SAVINGS, ("Without luck", "Times fewer games", "Coverage", "A round")),
    "bias": (bias, BIAS, ("Games with the wrong judge", "Their score without luck")),
}

if __name__ == "__main__":
    asked = command_line(__doc__, TABLES).parse_args()
    measure, rows, columns = TABLES[asked.table]
    publish(
        f"luck_{asked.table}",
        f"luck.py {asked.table}",
        (*_FIRST, *columns),
        [measure(row, asked.trial) for row in rows],
        trial=asked.trial,
        timed=asked.table == "savings",
    )
