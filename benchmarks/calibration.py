"""Are the coach's chances true? Compare them with what happens in the champion's self-play."""

from pathlib import Path

import numpy as np
from figures import command_line, publish
from matplotlib.figure import Figure

from skipbo_agents import analyse
from skipbo_cli.output import progress
from skipbo_env import Game

PLOT = Path(__file__).parents[1] / "docs" / "images" / "calibration.png"
FIRST_SEED = 2**63  # training draws its deals from below this


def tally(seed: int) -> np.ndarray:
    """By tenth of the range: the turns, their summed chances, and how many the mover won."""
    game, said, turn = Game(seed=seed), [], -1
    while not game.is_over:
        best = analyse(game, top=1).turns[0]
        if game.turn != turn:
            turn = game.turn
            said.append((game.current_player, best.chance))
        for move in best.moves:
            game.step(move)
    sums = np.zeros((3, 10))
    for seat, chance in said:
        won = seat in game.winners if game.winners else 0.5
        sums[:, min(int(chance * 10), 9)] += 1, chance, won
    return sums


def main(trial: bool) -> None:
    games, tallies = 20 if trial else 3000, []
    with progress("Games", games) as update:
        for game in range(games):
            tallies.append(tally(FIRST_SEED + game))
            update(game + 1)
    turns, chances, wins = np.stack(tallies, axis=1)
    count = turns.sum(0)
    said, won = chances.sum(0) / count, wins.sum(0) / count
    # The turns of one game share its result, so the game is the unit.
    margin = 1.96 * np.sqrt(((wins - won * turns) ** 2).sum(0)) / count
    for row in zip(count, said, won, margin, strict=True):
        print("{:8,.0f} turns: said {:.1%}, won {:.1%} +/- {:.1%}".format(*row))
    gap = f"{100 * np.abs(said - won).max():.1f} points"
    columns = ["Judge", "Table", "Rounds", "Largest gap in any tenth"]
    rows = [["`champion`", "2 players, stock 30", games, gap]]
    publish("calibration", "calibration.py", columns, rows, trial=trial)
    if not trial:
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
    main(command_line(__doc__).parse_args().trial)
