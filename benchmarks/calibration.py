"""Are the coach's chances true? Compare them with what happens in a champion's self-play."""

from concurrent.futures import ProcessPoolExecutor
from functools import cache, partial
from typing import NamedTuple

import numpy as np
from figures import Cell, command_line, publish
from strength import describe

from skipbo_agents import analyse, load
from skipbo_cli.output import progress
from skipbo_env import Game, Match, Rules

FIRST_SEED = 2**63  # training draws its deals from below this
COLUMNS = ("Table", "Games", "Largest gap in any tenth", "Its 95% margin")


class Row(NamedTuple):
    rules: Rules
    games: int
    match: bool = False
    judged: float = 1.0  # the share of the turns. Those of one game tell much the same


ROWS = [
    Row(Rules(), 8000, judged=0.2),
    Row(Rules(), 3500, match=True, judged=0.05),
    Row(Rules(4), 20_000),
    Row(Rules(4, stock_size=10, target=25), 12_000, match=True, judged=0.15),
]
loaded = cache(load)


def tally(row: Row, seed: int) -> np.ndarray:
    """By tenth of the range: the turns, their summed chances, and how many the mover won."""
    game, said, turn = (Match if row.match else Game)(row.rules, seed), [], None
    agent, picks = loaded("champion-v2"), np.random.default_rng(seed)
    while not game.is_over:
        before, turn = turn, (game.round if row.match else 0, game.current_player)
        if turn != before and picks.random() < row.judged:
            found = analyse(game, top=1)
            said.append((game.current_player, found.match_chance if row.match else found.chance))
        game.step(agent.act(game.view(game.current_player)))
    sums, winners = np.zeros((3, 10)), game.winners or range(row.rules.players)
    for seat, chance in said:
        sums[:, min(int(chance * 10), 9)] += 1, chance, (seat in winners) / len(winners)
    return sums


def measure(row: Row, games: int, workers: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """By tenth: the mean chance, the share won, and the margin of that."""
    tallies, seeds = [], range(FIRST_SEED, FIRST_SEED + games)
    with ProcessPoolExecutor(workers) as pool, progress("Games", games) as update:
        for sums in pool.map(partial(tally, row), seeds, chunksize=10):
            tallies.append(sums)
            update(len(tallies))
    turns, chances, wins = np.stack(tallies, axis=1)
    count = np.maximum(turns.sum(0), 1)
    said, won = chances.sum(0) / count, wins.sum(0) / count
    # The turns of one game share its result, so the game is the unit.
    margin = 1.96 * np.sqrt(((wins - won * turns) ** 2).sum(0)) / count
    for line in zip(turns.sum(0), said, won, margin, strict=True):
        print("{:8,.0f} turns: said {:.1%}, won {:.1%} +/- {:.1%}".format(*line))
    return said, won, margin


def cells(row: Row, games: int, workers: int) -> list[Cell]:
    said, won, margin = measure(row, games, workers)
    gaps = np.abs(said - won)
    points = [f"{100 * size[gaps.argmax()]:.1f} points" for size in (gaps, margin)]
    return [describe(row.rules, row.match), games, *points]


if __name__ == "__main__":
    parser = command_line(__doc__)
    parser.add_argument("--workers", type=int, default=1)
    asked = parser.parse_args()
    rows = [cells(row, 2 if asked.trial else row.games, asked.workers) for row in ROWS]
    publish("calibration", "calibration.py", COLUMNS, rows, trial=asked.trial)
