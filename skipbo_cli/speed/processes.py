"""Start-up and memory, which only a new process can show."""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from skipbo_cli.speed.timing import Reading, Work, rates
from skipbo_env import SkipBoError

FIRST_STEP = """
from skipbo_env import env

aec = env()
aec.reset(seed=0)
aec.step(aec.last()[0]["action_mask"].argmax())
"""
BARE_IMPORTS = """
import numba
import pettingzoo

@numba.njit(cache=True)
def successor(number):
    return number + 1

successor(1)
"""


def _python(*arguments: str, **variables: str) -> str:
    command = [sys.executable, *arguments]
    environment = os.environ | variables | {"PYTHONIOENCODING": "utf-8"}
    done = subprocess.run(
        command, env=environment, capture_output=True, encoding="utf-8", errors="replace"
    )
    if done.returncode != 0:
        cause = done.stderr.strip().rpartition("\n")[2] or f"exit status {done.returncode}"
        raise SkipBoError(f"the measured process failed: {cause}")
    return done.stdout


def _script(path: Path, source: str) -> Work:
    path.write_text(source, encoding="utf-8")  # Numba caches only a function that has a file

    def work() -> int:
        _python(str(path))
        return 1

    return work


def start_up(seconds: float) -> Reading:
    with tempfile.TemporaryDirectory() as folder:
        ours, peer = Path(folder, "first_step.py"), Path(folder, "bare_imports.py")
        speeds = rates(seconds, _script(ours, FIRST_STEP), _script(peer, BARE_IMPORTS), rounds=3)
    return Reading(1 / speeds[0], 1 / speeds[1])


def cold_start(_: float) -> Reading:
    with tempfile.TemporaryDirectory() as empty:
        start = time.perf_counter()
        _python("-c", FIRST_STEP, SKIPBO_CACHE_DIR=empty)
        return Reading(time.perf_counter() - start)


def megabytes(workload: str, games: int) -> tuple[float, float]:
    """A new process's memory when idle, and at its peak during one of `memory.py`'s workloads."""
    idle, peak = _python("-m", "skipbo_cli.speed.memory", workload, str(games)).split()[-2:]
    return int(idle) / 1e6, int(peak) / 1e6


def batch_memory(_: float) -> Reading:
    idle, peak = megabytes("batch", 100_000)
    return Reading(peak - idle)


def arena_memory(_: float) -> Reading:
    return Reading(megabytes("arena", 1_000_000)[1], megabytes("arena", 100_000)[1])
