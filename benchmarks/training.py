"""Train the runs of a table, and score them. Finished runs in --out are used again."""

import csv
from collections.abc import Mapping
from pathlib import Path
from typing import Any, NamedTuple

from figures import Cell, command_line, publish, score

from skipbo_agents import evaluate
from skipbo_env import Rules
from skipbo_train import train

SEED = 1  # of the deals that score a run
COLUMNS = ("Run", "CPU time", "Against", "Games", "Score")
TRIAL = {"steps": 1, "n_envs": 16, "evaluation.games": 2}


class Run(NamedTuple):
    words: str
    recipe: str
    changes: Mapping[str, Any] = {}
    start_from: str | None = None
    opponents: tuple[str, ...] = ("greedy",)
    games: int = 2000


BOTH = ("greedy", "planner")
SEEDS = range(3)
SHORT = {"steps": 2e6, "evaluation.every": 2e6, "evaluation.games": 2}  # so no best is picked
HUNT = {"opponents": "champion", "evaluation.opponents": "champion", "learning_rate": 1e-3}
RUNS = {
    **{f"quick-{n}": Run(f"`quick`, seed {n}", "quick", {"seed": n}) for n in SEEDS},
    **{f"planes-{n}": Run(f"`planes`, seed {n}", "planes", {"seed": n}) for n in SEEDS},
    **{
        f"{seen}-{n}": Run(
            f"`{seen}`, seed {n}", "planes", {"seed": n, "rules.visible_discards": seen, **SHORT}
        )
        for seen in ("all", "top")
        for n in range(5)
    },
    "baseline": Run("`baseline`", "baseline"),
    "selfplay": Run("`selfplay`", "selfplay", {}, None, BOTH, 4000),
    "ppo": Run("`multiplayer`, from `selfplay`", "multiplayer", {}, "selfplay", BOTH, 4000),
    "hunter": Run(
        "PPO against `champion`", "selfplay", {**HUNT, "steps": 5e6}, "selfplay", ("champion",)
    ),
}
TABLES = {
    "recipes": [*(f"quick-{n}" for n in SEEDS), "baseline", "selfplay", "ppo"],
    "planes": [f"planes-{n}" for n in SEEDS],
    "hidden_piles": [f"{seen}-{n}" for seen in ("all", "top") for n in range(5)],
    "hunter": ["hunter"],
}


def trained(name: str, out: Path, trial: bool) -> Path:
    run = RUNS[name]
    changes = {**run.changes, **(TRIAL if trial else {})}
    if run.start_from:
        changes["start_from"] = str(trained(run.start_from, out, trial))
    return train(run.recipe, out / name, changes, resume=True).folder


def cpu_time(folder: Path) -> str:
    with open(folder / "progress.csv", encoding="utf-8") as file:
        seconds = float([*csv.DictReader(file)][-1]["time/cpu_seconds"])
    return f"{seconds:.0f} s" if seconds < 180 else f"{seconds / 60:.1f} min"


def measure(name: str, out: Path, trial: bool) -> list[list[Cell]]:
    run, folder, rows = RUNS[name], trained(name, out, trial), []
    rules = Rules(visible_discards=run.changes.get("rules.visible_discards", "all"))
    for opponent in run.opponents:
        result = evaluate([folder, opponent], 2 if trial else run.games, SEED, rules)
        cost = cpu_time(folder)
        rows.append([run.words, cost, f"`{opponent}`", result.games, score(result.agents[0])])
    return rows


if __name__ == "__main__":
    parser = command_line(__doc__, TABLES)
    parser.add_argument("--out", type=Path, default=Path("runs", "figures"))
    asked = parser.parse_args()
    out = asked.out / "trial" if asked.trial else asked.out
    rows = [row for name in TABLES[asked.table] for row in measure(name, out, asked.trial)]
    command = f"training.py {asked.table}"
    publish(asked.table, command, COLUMNS, rows, trial=asked.trial, timed=True)
