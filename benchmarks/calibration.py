"""Are the coach's chances true? Compare them with what happens in a champion's self-play."""

from concurrent.futures import ProcessPoolExecutor
from functools import cache, partial
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from figures import Cell, command_line, publish
from matplotlib.figure import Figure

from skipbo_agents import analyse, load
from skipbo_agents.drivers import MoveLog, driver_for
from skipbo_cli.output import progress
from skipbo_env import Game, GameBatch, Match, Rules

PLOT = Path(__file__).parents[1] / "docs" / "images" / "calibration.png"
FIRST_SEED = 2**63  # training draws its deals from below this
COLUMNS = ("Judge", "Table", "Games", "Largest gap in any tenth", "Its 95% margin")


class Row(NamedTuple):
    judge: str
    rules: Rules
    games: int
    match: bool = False
    judged: float = 1.0  # the share of the turns. Those of one game tell much the same


TABLES = {
    "calibration": [Row("champion", Rules(), 3000)],
    "calibration_v2": [
        Row("champion-v2", Rules(), 8000, judged=0.2),
        Row("champion-v2", Rules(stock_size=10, target=20), 5000, match=True, judged=0.05),
        Row("champion-v2", Rules(), 3500, match=True, judged=0.05),
    ],
    "calibration_more_v2": [
        Row("champion-v2", Rules(4), 20_000),
        Row("champion-v2", Rules(4, stock_size=10, target=25), 12_000, match=True, judged=0.15),
        Row("champion-v2", Rules(4), 3000, match=True, judged=0.05),
    ],
}
loaded = cache(load)


def self_play(agent: Any, game: Game | Match) -> bytes:
    """The actions that the agent makes in all seats."""
    log, seats = MoveLog(1), (1, game.rules.players)
    driver = driver_for(agent, GameBatch([game]), log=log)
    driver.sit_down(np.zeros(1, np.int64), np.ones(seats, bool), np.zeros(seats, np.uint64))
    while len(rows := driver.due()):
        driver.move(rows)
    return log.joined()


def tally(row: Row, seed: int) -> np.ndarray:
    """By tenth of the range: the turns, their summed chances, and how many the mover won."""
    game, said, turn = (Match if row.match else Game)(row.rules, seed), [], None
    agent, picks = loaded(row.judge), np.random.default_rng(seed)
    for action in self_play(agent, game):
        before, turn = turn, (game.round if row.match else 0, game.current_player)
        if turn != before and picks.random() < row.judged:
            found = analyse(game, top=1, judge=agent)
            said.append((game.current_player, found.match_chance if row.match else found.chance))
        game.step(action)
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


def main(table: str, workers: int, trial: bool) -> None:
    rows: list[list[Cell]] = []
    for row in TABLES[table]:
        rules, games = row.rules, 4 if trial else row.games
        said, won, margin = measure(row, games, workers)
        worst = np.abs(said - won).argmax()
        where = f"{rules.players} players, stock {rules.stock_size}"
        where += f", matches of `{rules.scoring}` to {rules.target}" * row.match
        points = [f"{100 * size[worst]:.1f} points" for size in (np.abs(said - won), margin)]
        rows.append([f"`{row.judge}`", where, games, *points])
    publish(table, f"calibration.py {table}", COLUMNS, rows, trial=trial)
    if table == "calibration" and not trial:
        draw(said, won, margin)


def draw(said: np.ndarray, won: np.ndarray, margin: np.ndarray) -> None:
    figure = Figure(figsize=(4.2, 4), layout="constrained")
    axes = figure.subplots()
    axes.fill_between([0, 100], [-3, 97], [3, 103], color="0.88", label="Within 3 points")
    axes.errorbar(100 * said, 100 * won, 100 * margin, fmt="o", ms=4, label="With 95% interval")
    axes.set(xlim=(0, 100), ylim=(0, 100), xlabel="Chance given, %", ylabel="Games won, %")
    axes.legend()
    figure.savefig(PLOT, dpi=100)


if __name__ == "__main__":
    parser = command_line(__doc__, TABLES)
    parser.add_argument("--workers", type=int, default=1)
    asked = parser.parse_args()
    main(asked.table, asked.workers, asked.trial)
