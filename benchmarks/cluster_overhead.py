"""Times one evaluation of two minutes on one local worker, and on one Dask worker.

Run it on an idle machine. It takes under five minutes.
"""

import os
import sys

import psutil
from figures import command_line, publish
from scaling import evaluate, workers


def cpu_seconds() -> float:
    """Of this process, which holds the scheduler, and of all that it has started."""
    family = [psutil.Process(), *psutil.Process().children(recursive=True)]
    return sum(sum(process.cpu_times()[:4]) for process in family)


def main() -> None:
    parser = command_line(__doc__)
    parser.add_argument("--games", type=int, default=16_000)
    asked = parser.parse_args()
    games = 20 if asked.trial else asked.games
    os.environ["OMP_NUM_THREADS"] = "1"  # so that one worker is one core

    evaluate(2, [])  # fills the caches
    measured = {}
    for kind in ("local", "Dask"):
        print(f"One {kind} worker...", file=sys.stderr)
        with workers(kind, 1) as flags:
            before = cpu_seconds()
            measured[kind] = *evaluate(games, flags), cpu_seconds() - before
    alone, expected, _ = measured["local"]
    if measured["Dask"][1] != expected:
        sys.exit("the Dask worker gave another result than the local one")
    rows = [
        [f"1 {kind}", games, f"{seconds:.1f} s", f"{alone / seconds:.2f}x", f"{cpu:.1f} s"]
        for kind, (seconds, _, cpu) in measured.items()
    ]
    columns = ["Workers", "Games", "Time", "Speed", "CPU time of all processes"]
    command = f"cluster_overhead.py --games {games}"
    publish("cluster_overhead", command, columns, rows, trial=asked.trial, timed=True)


if __name__ == "__main__":
    main()
