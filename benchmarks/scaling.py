"""Times `skipbo eval` and `skipbo sweep` on one and two cores, locally and on Dask.

Run it on an idle machine. It takes about seven minutes.
"""

import json
import logging
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from distributed import LocalCluster
from figures import command_line, publish

from skipbo_agents.weights import read_weights

LOOPBACK = "127.0.0.1"


@contextmanager
def workers(kind: str, cores: int) -> Iterator[list[str]]:
    """The flags that send a command to that many local processes or Dask workers."""
    if kind == "local":
        yield ["--workers", str(cores)]
        return
    with LocalCluster(
        n_workers=cores,
        threads_per_worker=1,
        host=LOOPBACK,
        dashboard_address=f"{LOOPBACK}:0",
        worker_dashboard_address=f"{LOOPBACK}:0",
        silence_logs=logging.ERROR,
    ) as cluster:
        flags = ["--scheduler", cluster.scheduler_address]
        evaluate(100, flags)  # a cluster is started once, and then used many times
        yield flags


def skipbo(*arguments: object) -> tuple[float, str]:
    started = time.perf_counter()
    command = [sys.executable, "-m", "skipbo_cli", *map(str, arguments)]
    done = subprocess.run(command, capture_output=True, encoding="utf-8")
    if done.returncode:
        sys.exit(done.stderr)
    return time.perf_counter() - started, done.stdout


def evaluate(games: int, flags: list[str]) -> tuple[float, Any]:
    seconds, shown = skipbo("eval", "champion", "greedy", "--games", games, "--json", *flags)
    return seconds, [agent["wins"] for agent in json.loads(shown)["agents"]]


def sweep(steps: int, flags: list[str]) -> tuple[float, Any]:
    with tempfile.TemporaryDirectory() as out:
        small = ("--seeds", "1-2", "--set", f"steps={steps}", "--games", 2)
        seconds, _ = skipbo("sweep", "quick", "--out", out, *small, *flags)
        runs = [read_weights(file)[0] for file in sorted(Path(out).glob("*/*/last.safetensors"))]
        return seconds, [{name: run[name].tobytes() for name in run} for run in runs]


def main() -> None:
    parser = command_line(__doc__)
    parser.add_argument("--games", type=int, default=3000)
    parser.add_argument("--steps", type=int, default=250_000)
    asked = parser.parse_args()
    games, steps = (20, 1) if asked.trial else (asked.games, asked.steps)
    os.environ["OMP_NUM_THREADS"] = "1"  # so that one worker is one core

    print("Filling the caches...", file=sys.stderr)
    sweep(1, ["--workers", "2"])
    columns = ["Workers", f"`eval`, {games:,} games", f"`sweep`, 2 x {steps:,} steps"]
    first, rows = None, []
    for kind in ("local", "Dask"):
        for cores in (1, 2):
            with workers(kind, cores) as flags:
                now = evaluate(games, flags), sweep(steps, flags)
            first = first or now
            cells = []
            for (seconds, result), (alone, expected) in zip(now, first, strict=True):
                if result != expected:
                    sys.exit(f"{cores} {kind} workers gave another result than one local worker")
                cells.append(f"{seconds:.1f} s ({alone / seconds:.2f}x)")
            rows.append([f"{cores} {kind}", *cells])
            print(*rows[-1], sep="   ", file=sys.stderr)
    command = f"scaling.py --games {games} --steps {steps}"
    publish("scaling", command, columns, rows, trial=asked.trial, timed=True)


if __name__ == "__main__":
    main()
