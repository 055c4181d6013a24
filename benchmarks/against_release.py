"""Time this checkout against the first release, in turns. Keep the machine idle meanwhile.

Each runs the same work, through the interface that both have, in a process of its own.
"""

import io
import itertools
import os
import subprocess
import sys
import tarfile
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from functools import cache, partial
from pathlib import Path
from statistics import quantiles

RELEASE = "286118c"
ROOT = Path(__file__).parents[1]
OLD = ROOT / "runs" / RELEASE  # kept, since that release compiles anew in each folder
TURNS, SECONDS = 15, 0.3

Work = Callable[[], int]  # does a fixed amount, and returns how many steps or games that was


def pettingzoo() -> Work:
    from skipbo_env import env

    table = env()

    def work() -> int:
        table.reset(seed=0)
        for _ in range(200):
            table.step(int(table.last()[0]["action_mask"].argmax()))
        return 200

    return work


def gymnasium() -> Work:
    import gymnasium

    import skipbo_agents  # noqa: F401

    table, seeds = gymnasium.make("SkipBo-v0"), itertools.count()

    def work() -> int:
        info, steps, over = table.reset(seed=next(seeds))[1], 0, False
        while not over:
            _, _, won, cut_off, info = table.step(int(info["action_mask"].argmax()))
            steps, over = steps + 1, won or cut_off
        return steps

    return work


def batch(observation: str) -> Work:
    from skipbo_agents import load
    from skipbo_env import BatchEnv

    games, greedy, script = BatchEnv(1024, observation=observation), load("greedy"), []
    games.reset(seed=0)
    for _ in range(100):
        script.append(greedy.advise(games))
        games.step(script[-1])

    def work() -> int:
        step = games.reset(seed=0)
        for actions in script:
            step = games.step(actions)
        return len(step.player) * len(script)

    return work


def arena(agent: str, games: int) -> Work:
    from skipbo_agents import evaluate

    return lambda: evaluate([agent, "greedy"], games=games).games


def quick() -> Work:
    from skipbo_train.speed import quick_and_default

    return _open.enter_context(quick_and_default())[0]


_open = ExitStack()
WORKS = {
    "A step of `env()`": pettingzoo,
    "A step of `SkipBo-v0`": gymnasium,
    **{f"`BatchEnv` with `{name}`": partial(batch, name) for name in ("planes", "cards", "moves")},
    "The arena, `greedy`": partial(arena, "greedy", 2000),
    "The arena, `planner`": partial(arena, "planner", 200),
    "The arena, `champion`": partial(arena, "champion", 20),
    "Training with `quick`": quick,
}


def serve() -> None:
    """For each work that is named on standard input, print how much of it a second does."""

    @cache
    def ready(name: str) -> Work:
        (work := WORKS[name]())()  # the first call may compile
        return work

    for line in sys.stdin:
        work = ready(line.strip())
        start, done = time.perf_counter(), work()
        while time.perf_counter() - start < SECONDS:
            done += work()
        print(done / (time.perf_counter() - start), flush=True)


@contextmanager
def timer(tree: Path) -> Iterator[Callable[[str], float]]:
    paths = os.pathsep.join(str(tree / folder) for folder in (".", "agents", "train"))
    with subprocess.Popen(
        [sys.executable, __file__, "serve"],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        encoding="utf-8",
        env=os.environ | {"PYTHONPATH": paths, "OMP_NUM_THREADS": "1"},
    ) as process:

        def rate(name: str) -> float:
            print(name, file=process.stdin, flush=True)
            return float(process.stdout.readline())

        yield rate


def main() -> None:
    from figures import command_line, publish

    trial, rows = command_line(__doc__).parse_args().trial, []
    if not OLD.exists():
        archive = subprocess.check_output(["git", "archive", RELEASE], cwd=ROOT)
        with tarfile.open(fileobj=io.BytesIO(archive)) as files:
            files.extractall(OLD, filter="data")
    with timer(OLD) as then, timer(ROOT) as now:
        for name in WORKS:
            ratios = [now(name) / then(name) for _ in range(2 if trial else TURNS)]
            low, middle, high = quantiles(ratios, method="inclusive")
            rows.append([name, f"{middle:.2f}x", f"{low:.2f} to {high:.2f}"])
            print(*rows[-1], file=sys.stderr)
    columns = ["What", "Speed against the first release", "The middle half of the turns"]
    publish("against_release", "against_release.py", columns, rows, trial=trial, timed=True)


if __name__ == "__main__":
    serve() if sys.argv[1:] == ["serve"] else main()
