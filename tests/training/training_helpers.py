"""What the tests of training share."""

import csv
from pathlib import Path

from skipbo_agents.weights import read_weights

ROOT = Path(__file__).parents[2]
ROLLOUT = 256
TINY = {
    "steps": 4 * ROLLOUT,
    "n_envs": 16,
    "n_steps": 16,
    "batch_size": 128,
    "checkpoint_every": ROLLOUT,
    "rules.stock_size": 3,
    "rules.max_turns": 12,
    "evaluation.every": 10**9,
    "evaluation.games": 4,
    "evaluation.opponents": "greedy",
}


def flags(overrides):
    return [word for key, value in overrides.items() for word in ("--set", f"{key}={value}")]


def weights_in(folder, name="last.safetensors"):
    return {key: array.tobytes() for key, array in read_weights(folder / name)[0].items()}


def log_of(folder):
    """The rows of progress.csv, without the clock's columns."""
    with open(folder / "progress.csv", encoding="utf-8") as file:
        rows = list(csv.DictReader(file))
    return [{key: row[key] for key in row if not key.startswith("time/")} for row in rows]
