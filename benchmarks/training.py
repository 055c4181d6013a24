"""Train the shipped recipes, and score them. Finished runs in --out are used again."""

import csv
from collections.abc import Mapping
from pathlib import Path
from typing import Any, NamedTuple

from figures import Cell, command_line, publish, score

from skipbo_agents import evaluate
from skipbo_train import train

SEED = 1  # of the deals that score a run
COLUMNS = ("Run", "CPU time", "Games", "Score against `greedy`")
TRIAL = {"steps": 1, "n_envs": 16, "evaluation.games": 2}


class Run(NamedTuple):
    words: str
    recipe: str
    changes: Mapping[str, Any] = {}
    games: int = 2000


RUNS = {
    **{f"quick-{n}": Run(f"`quick`, seed {n}", "quick", {"seed": n}) for n in range(3)},
    "planes": Run("`planes`", "planes"),
    "baseline": Run("`baseline`", "baseline"),
    "selfplay": Run("`selfplay`", "selfplay", games=4000),
}


def cpu_time(folder: Path) -> str:
    with open(folder / "progress.csv", encoding="utf-8") as file:
        seconds = float([*csv.DictReader(file)][-1]["time/cpu_seconds"])
    return f"{seconds:.0f} s" if seconds < 180 else f"{seconds / 60:.1f} min"


def measure(name: str, out: Path, trial: bool) -> list[Cell]:
    run = RUNS[name]
    changes = {**run.changes, **(TRIAL if trial else {})}
    folder = train(run.recipe, out / name, changes, resume=True).folder
    result = evaluate([folder, "greedy"], 2 if trial else run.games, SEED)
    return [run.words, cpu_time(folder), result.games, score(result.agents[0])]


if __name__ == "__main__":
    parser = command_line(__doc__)
    parser.add_argument("--out", type=Path, default=Path("runs", "figures"))
    asked = parser.parse_args()
    out = asked.out / "trial" if asked.trial else asked.out
    rows = [measure(name, out, asked.trial) for name in RUNS]
    publish("recipes", "training.py", COLUMNS, rows, trial=asked.trial, timed=True)
