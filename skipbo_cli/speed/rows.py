"""The rows of `skipbo bench`, with their targets."""

import platform
from collections.abc import Callable
from functools import partial
from importlib.metadata import version
from pathlib import Path
from typing import Any, NamedTuple

from skipbo_agents.execution import usable_cores
from skipbo_cli.speed import processes, works
from skipbo_cli.speed.timing import Reading, Work, rates, timed
from skipbo_env import SkipBoError
from skipbo_env.base.extras import require


class Row(NamedTuple):
    """The target bounds the ratio to the peer if the row has one, and else the value."""

    title: str
    measure: Callable[[float], Reading]
    unit: str
    peer: str | None = None
    at_least: float | None = None
    at_most: float | None = None


def _training(recipe: str, seconds: float) -> Reading:
    require("train")
    from skipbo_train.speed import quick_and_default

    with quick_and_default(recipe) as learners:
        ours, default = rates(seconds, *learners, rounds=3)
    return Reading(ours, default)


def _steps(title: str, work: Callable[[], Work], at_least: float | None = None) -> Row:
    return Row(title, timed(work, works.connect_four), "steps/s", "connect_four", at_least)


def _call(title: str, work: Callable[[], Work], at_most: float) -> Row:
    return Row(title, timed(work, works.batch_step, 1e6), "us", "a BatchEnv step", at_most=at_most)


def _games(name: str, games: int, at_most: float) -> Row:
    measure = timed(partial(works.games_of, name, games), ticks=1000)
    return Row(f"{name} against greedy", measure, "ms/game", at_most=at_most)


_threads = timed(partial(works.batch, 8192, threads=2), partial(works.batch, 8192))
_turns, _dataset = timed(works.turns, works.batch), timed(works.dataset, works.batch)
_features = timed(partial(works.options, "features"), partial(works.options, "planes"), 1e9)
_quick, _on_planes = (partial(_training, recipe) for recipe in ("quick", "planes"))

ROWS = {
    "aec": _steps("env(), last() and step()", works.aec, at_least=20),
    "gymnasium": _steps("SkipBo-v0 against greedy", works.single, at_least=10),
    "batch": _steps("BatchEnv, 1,024 games, planes", works.batch, at_least=400),
    "cards": _steps("The same with cards", partial(works.batch, observation="cards")),
    "moves": _steps("The same with moves", partial(works.batch, observation="moves")),
    "threads": Row("8,192 games, 2 threads", _threads, "steps/s", "1 thread", at_least=1.7),
    "copy": _call("GameBatch, 1,024 games by index", works.copy, at_most=1.5),
    "sample": _call("GameBatch.sample()", works.sample, at_most=8),
    "step": _call("GameBatch.step(), planes, masks", works.step, at_most=2),
    "turns": Row("turns(), with planes", _turns, "options/s", "BatchEnv steps/s"),
    "features": Row("An option's features", _features, "ns", "its planes", at_most=5),
    "dataset": Row("dataset() of greedy's games", _dataset, "rows/s", "BatchEnv steps/s"),
    "memory": Row("100,000 games, above idle", processes.batch_memory, "MB", at_most=300),
    "startup": Row("New process to first step", processes.start_up, "s", "bare imports", at_most=2),
    "compile": Row("The same, empty cache", processes.cold_start, "s", at_most=60),
    "arena": _steps("Arena, greedy on greedy", works.arena, at_least=100),
    "arena_memory": Row(
        "Arena, 1,000,000 games", processes.arena_memory, "MB", "100,000 games", at_most=1.1
    ),
    "planner": _games("planner", 200, at_most=10),
    "champion": _games("champion", 20, at_most=100),
    "training": Row("The quick recipe, moves", _quick, "steps/s", "default PPO", at_least=30),
    "training_planes": Row("The planes recipe", _on_planes, "steps/s", "default PPO"),
}


def measure(name: str, seconds: float) -> dict[str, Any]:
    """One row, ready for JSON. What couldn't be measured is None, and the note says why."""
    row = ROWS[name]
    value: float | None
    try:
        value, peer, note = row.measure(seconds)
    except SkipBoError as error:
        value, peer, note = None, None, str(error)
    ratio = value / peer if value is not None and peer else None
    judged, met = ratio if row.peer else value, None
    if judged is not None and (row.at_least or row.at_most):
        met = (row.at_least or judged) <= judged <= (row.at_most or judged)
    described = {key: field for key, field in row._asdict().items() if key != "measure"}
    figures = {"value": value, "peer_value": peer, "ratio": ratio, "met": met, "note": note}
    return {"name": name, **described, **figures}


def machine() -> dict[str, Any]:
    packages = ("skipbo", "numba", "numpy", "pettingzoo")
    return {
        "processor": _processor(),
        "cores": usable_cores(),
        "system": platform.system(),
        "versions": {"python": platform.python_version()} | {p: version(p) for p in packages},
    }


def _processor() -> str:
    """On Linux, `platform` knows only the architecture."""
    about = Path("/proc/cpuinfo")
    lines = about.read_text(encoding="utf-8").splitlines() if about.exists() else []
    models = (line.partition(":")[2].strip() for line in lines if line.startswith("model name"))
    return next(models, platform.processor() or platform.machine())
