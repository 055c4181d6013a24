"""Runs a workload in a process of its own, and prints its resident bytes: idle, and at the peak."""

import sys
import time
from concurrent.futures import ThreadPoolExecutor

import psutil

import skipbo_agents
from skipbo_env import BatchEnv


def batch(games: int) -> None:
    """Long enough for rounds to end, since a step also holds the games that ended in it."""
    many = BatchEnv(games, seed=0)
    step = many.reset()
    for _ in range(300):
        step = many.step(step.action_mask.argmax(axis=1))


def arena(games: int) -> None:
    skipbo_agents.evaluate(["greedy", "greedy"], games=games)


def main(name: str, games: str) -> None:
    workload, process = {"batch": batch, "arena": arena}[name], psutil.Process()
    workload(2)  # an idle process has its kernels loaded
    idle = peak = process.memory_info().rss
    with ThreadPoolExecutor(1) as pool:
        running = pool.submit(workload, int(games))
        while not running.done():
            peak = max(peak, process.memory_info().rss)
            time.sleep(0.002)
        running.result()
    print(idle, peak)


if __name__ == "__main__":
    main(*sys.argv[1:])
