"""Time this checkout against a commit, in turns. Keep the machine idle meanwhile.

    python benchmarks/against_release.py COMMIT [ROW]...

The rows are those of `skipbo bench`, and whole commands with their start-up. All of them take
about an hour. A ratio above 1 means that this checkout is faster, or needs less memory.
"""

import argparse
import io
import json
import os
import subprocess
import sys
import tarfile
import tempfile
import time
from pathlib import Path
from statistics import median

from skipbo_cli.speed.rows import ROWS

ROOT = Path(__file__).resolve().parents[1]
BATCHED = """
import numpy as np

class LowestAction:
    observation = "planes"

    def act_batch(self, observations, masks):
        return masks.argmax(axis=1)

class WithANetwork(LowestAction):
    "It makes the same moves, after the work of two layers of 256."

    weights = np.full((1024, 256), 0.01, np.float32)

    def act_batch(self, observations, masks):
        hidden = np.tanh(observations @ self.weights[: observations.shape[1]])
        np.tanh(hidden @ self.weights[:256]) @ self.weights[:256, :105]
        return masks.argmax(axis=1)
"""
COMMANDS = {
    "eval_simple_bot": "eval simple_bot.py:SimpleBot greedy --games 1500",
    "eval_batched": "eval batched.py:LowestAction greedy --games 20000",
    "eval_network": "eval batched.py:WithANetwork greedy --games 20000",
    "eval_compiled": "eval planner greedy --games 10000",
    "eval_ppo": "eval ppo greedy --games 2000",
    "train_quick": "train quick --out run",
}


def checked_out(commit: str) -> Path:
    """It is kept, since a new folder compiles anew."""
    name = subprocess.check_output(["git", "rev-parse", "--short", commit], cwd=ROOT, text=True)
    tree = ROOT / "runs" / name.strip()
    if not tree.exists():
        archive = subprocess.check_output(["git", "archive", commit], cwd=ROOT)
        with tarfile.open(fileobj=io.BytesIO(archive)) as files:
            files.extractall(tree, filter="data")
    return tree


def cost(tree: Path, row: str, bot: str) -> float:
    """The time or the memory that the row's work takes with this tree's code."""
    paths = os.pathsep.join(str(tree / folder) for folder in (".", "agents", "train"))
    variables = os.environ | {"PYTHONPATH": paths, "OMP_NUM_THREADS": "1"}
    words = COMMANDS.get(row, f"bench {row} --json").split()
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "simple_bot.py").write_text(bot, encoding="utf-8")
        Path(folder, "batched.py").write_text(BATCHED, encoding="utf-8")
        start = time.perf_counter()
        command = [sys.executable, "-m", "skipbo_cli", *words]
        shown = subprocess.check_output(command, cwd=folder, env=variables)
        if row in COMMANDS:
            return time.perf_counter() - start
    (measured,) = json.loads(shown)["rows"]
    return 1 / measured["value"] if measured["unit"].endswith("/s") else measured["value"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("commit")
    parser.add_argument("rows", nargs="*", help=f"by default all: {', '.join([*ROWS, *COMMANDS])}")
    parser.add_argument("--turns", type=int, default=3)
    asked = parser.parse_args()
    old = checked_out(asked.commit)
    bot = (old / "train" / "examples" / "simple_bot.py").read_text(encoding="utf-8")
    for row in asked.rows or [*ROWS, *COMMANDS]:
        compiles = row in COMMANDS  # in its first turn. `bench` leaves that out by itself
        turns = range(compiles + asked.turns)
        ratios = [cost(old, row, bot) / cost(ROOT, row, bot) for _ in turns][compiles:]
        spread = f"{min(ratios):.2f} to {max(ratios):.2f}"
        print(f"{row:16} {median(ratios):.2f}x  ({spread})", flush=True)


if __name__ == "__main__":
    main()
