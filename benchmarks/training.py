"""Train the shipped recipes on one thread, score them, and draw strength against CPU time.

Finished runs in --out are used again. With --only, the other recipes keep their stored rows.
"""

import csv
from pathlib import Path
from typing import NamedTuple

from figures import Cell, command_line, publish, read, score
from matplotlib.figure import Figure

from skipbo_agents import evaluate
from skipbo_train import train

SEED = 1  # of the deals that score a run
PLOT = Path(__file__).parents[1] / "docs" / "images" / "curve.png"
COLUMNS = {
    "recipes": ("Recipe", "Seed", "CPU time", "Against", "Games", "Score"),
    "curve": ("Recipe", "Steps", "CPU seconds", "Games", "Score against `champion-v1`"),
}
CURVE_GAMES = 1000


class Plan(NamedTuple):
    seeds: int = 1
    against: str = "greedy"
    games: int = 2000
    keep_every: int = 0
    """For the curve, which shows the first seed after 1, 2, 4, ... times as many steps."""


PLANS = {
    "quick": Plan(3, keep_every=375_000),
    "planes": Plan(keep_every=1_000_000),
    "baseline": Plan(),
    "selfplay": Plan(games=4000),
    "value": Plan(3, keep_every=400),
    "value_long": Plan(3, "champion-v1", keep_every=2400),
    "value_hour": Plan(1, "champion-v2", 4000, keep_every=48_000),
}


def cpu_seconds(folder: Path) -> dict[int, float]:
    with open(folder / "progress.csv", encoding="utf-8") as file:
        return {int(row["steps"]): float(row["time/cpu_seconds"]) for row in csv.DictReader(file)}


def in_words(seconds: float) -> str:
    return f"{seconds:.{int(seconds < 10)}f} s" if seconds < 180 else f"{seconds / 60:.1f} min"


def measure(name: str, out: Path, trial: bool) -> dict[str, list[list[Cell]]]:
    """The recipe's rows in each table."""
    plan, rows, points = PLANS[name], [], []

    def scored(agent: Path, against: str, games: int) -> list[Cell]:
        result = evaluate([agent, against], 2 if trial else games, SEED)
        return [result.games, score(result.agents[0])]

    for seed in range(plan.seeds):
        changes = {"seed": seed, "threads": 1, "keep_every": plan.keep_every * (seed == 0)}
        changes |= {"steps": 1, "evaluation.games": 2} if trial else {}
        folder = train(name, out / f"{name}-{seed}", changes, resume=True).folder
        seconds = cpu_seconds(folder)
        about = [f"`{name}`", seed, in_words(max(seconds.values())), f"`{plan.against}`"]
        rows.append(about + scored(folder, plan.against, plan.games))
        if changes["keep_every"]:
            kept = sorted((int(path.stem), path) for path in folder.glob("kept/*.safetensors"))
            agents = dict(one for n, one in enumerate(kept, 1) if n.bit_count() == 1)
            for steps, agent in (agents | {max(seconds): folder / "last.safetensors"}).items():
                about = [f"`{name}`", steps, f"{seconds[steps]:.1f}"]
                points.append(about + scored(agent, "champion-v1", CURVE_GAMES))
    return {"recipes": rows, "curve": points}


def draw() -> None:
    figure, rows = Figure((7.5, 4.2), layout="constrained"), read("curve")["rows"]
    axes = figure.subplots()
    for name in dict.fromkeys(row[0] for row in rows):
        points = [(float(row[2]), *row[-1]) for row in rows if row[0] == name]
        seconds, scores, lows, highs = zip(*points, strict=True)
        axes.plot(seconds, scores, "o-", label=name.strip("`"))
        axes.fill_between(seconds, lows, highs, alpha=0.2)
    second = read("champion_v2")["rows"][0][-1][0]
    for name, level in (("champion-v1", 50), ("champion-v2", second)):
        axes.axhline(level, color="grey", linestyle="--", linewidth=1)
        axes.text(0.01, level + 0.7, name, color="grey", transform=axes.get_yaxis_transform())
    axes.set(xscale="log", xlabel="CPU time of training, on one thread", ylim=(0, 65))
    axes.set_ylabel("Rounds won against champion-v1, %")
    axes.set_xticks([3, 10, 30, 180, 600, 3600], ["3 s", "10 s", "30 s", "3 min", "10 min", "1 h"])
    axes.minorticks_off()
    axes.legend(loc="lower right")
    figure.savefig(PLOT, dpi=110)


if __name__ == "__main__":
    parser = command_line(__doc__)
    parser.add_argument("--only", nargs="+", choices=PLANS, default=PLANS, metavar="RECIPE")
    parser.add_argument("--out", type=Path, default=Path("runs", "figures"))
    asked = parser.parse_args()
    out = asked.out / "trial" if asked.trial else asked.out
    new = {name: measure(name, out, asked.trial) for name in asked.only}
    for table, columns in COLUMNS.items():
        stored = [row for row in read(table)["rows"] if row[0].strip("`") not in new]
        rows = stored + [row for tables in new.values() for row in tables[table]]
        rows.sort(key=lambda row: list(PLANS).index(row[0].strip("`")))
        publish(table, "training.py", columns, rows, trial=asked.trial)
    if not asked.trial:
        draw()
