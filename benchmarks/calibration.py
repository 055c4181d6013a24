"""Are the coach's chances true? Compare them with what happens in a champion's self-play."""

from pathlib import Path
from typing import NamedTuple

import numpy as np
from figures import Cell, command_line, publish
from matplotlib.figure import Figure

from skipbo_agents import analyse
from skipbo_cli.output import progress
from skipbo_env import Game, Match, Rules

PLOT = Path(__file__).parents[1] / "docs" / "images" / "calibration.png"
FIRST_SEED = 2**63  # training draws its deals from below this
COLUMNS = ("Judge", "Table", "Games", "Largest gap in any tenth", "Its 95% margin")


class Row(NamedTuple):
    judge: str
    rules: Rules
    games: int
    match: bool = False


TABLES = {
    "calibration": [Row("champion", Rules(), 3000)],
    "calibration_v2": [
        Row("champion-v2", Rules(), 1500),
        Row("champion-v2", Rules(4), 1500),
        Row("champion-v2", Rules(stock_size=10, target=15), 600, match=True),
        Row("champion-v2", Rules(4, stock_size=5, target=10), 600, match=True),
    ],
}


def tally(row: Row, seed: int) -> np.ndarray:
    """By tenth of the range: the turns, their summed chances, and how many the mover won."""
    game, said, begins = (Match if row.match else Game)(row.rules, seed), [], True
    while not game.is_over:
        best = analyse(game, top=1, judge=row.judge).turns[0]
        if begins:
            said.append((game.current_player, best.match_chance if row.match else best.chance))
        begins = best.moves[-1].kind != "play"
        for move in best.moves:
            game.step(move)
    sums, winners = np.zeros((3, 10)), game.winners or range(row.rules.players)
    for seat, chance in said:
        sums[:, min(int(chance * 10), 9)] += 1, chance, (seat in winners) / len(winners)
    return sums


def measure(row: Row, games: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """By tenth: the mean chance, the share won, and the margin of that."""
    tallies = []
    with progress("Games", games) as update:
        for game in range(games):
            tallies.append(tally(row, FIRST_SEED + game))
            update(game + 1)
    turns, chances, wins = np.stack(tallies, axis=1)
    count = np.maximum(turns.sum(0), 1)
    said, won = chances.sum(0) / count, wins.sum(0) / count
    # The turns of one game share its result, so the game is the unit.
    margin = 1.96 * np.sqrt(((wins - won * turns) ** 2).sum(0)) / count
    for line in zip(turns.sum(0), said, won, margin, strict=True):
        print("{:8,.0f} turns: said {:.1%}, won {:.1%} +/- {:.1%}".format(*line))
    return said, won, margin


def main(table: str, trial: bool) -> None:
    rows: list[list[Cell]] = []
    for row in TABLES[table]:
        rules, games = row.rules, 4 if trial else row.games
        said, won, margin = measure(row, games)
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
    asked = command_line(__doc__, TABLES).parse_args()
    main(asked.table, asked.trial)
