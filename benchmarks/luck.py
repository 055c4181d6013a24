"""Measure how many times fewer games --luck needs for an interval as narrow."""

import numpy as np
from figures import Cell, command_line, publish, score
from strength import COLUMNS, Row, cells

from skipbo_agents import evaluate
from skipbo_env import Rules

SEED = 2026
ROWS = [
    Row("champion", "ppo", games=12_000),
    Row("blocker", "greedy", games=4000),
    Row("champion", "planner", Rules(4), 1000),
]


def measure(row: Row, trial: bool) -> list[Cell]:
    games = 30 if trial else row.games
    result = evaluate([row.agent, row.opponent], games, SEED, row.rules, luck=True)
    plain, adjusted = (result.deal_scores(kind)[:, 0] for kind in (False, True))
    picks = np.random.default_rng(0).integers(len(plain), size=(1000, len(plain)))
    low, high = np.quantile(plain[picks].var(axis=1) / adjusted[picks].var(axis=1), [0.025, 0.975])
    return [
        *cells(row, result.games, score(result.agents[0])),
        score(result.agents[0].luck_adjusted),
        f"{plain.var() / adjusted.var():.2f} ({low:.2f} to {high:.2f})",
    ]


if __name__ == "__main__":
    trial = command_line(__doc__).parse_args().trial
    rows = [measure(row, trial) for row in ROWS]
    columns = (*COLUMNS, "Without luck", "Times fewer games")
    publish("luck_savings", "luck.py", columns, rows, trial=trial)
