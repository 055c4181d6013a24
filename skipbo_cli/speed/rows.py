"""The rows of `skipbo bench`, with their targets."""

import platform
from collections.abc import Callable
from functools import partial
from importlib.metadata import version
from pathlib import Path
from typing import Any, NamedTuple

from skipbo_agents.execution import usable_cores
from skipbo_cli.speed import agents, processes, search, stepping
from skipbo_cli.speed.timing import Reading
from skipbo_env import SkipBoError

PEER, STEP = "connect_four", "a BatchEnv step"


class Row(NamedTuple):
    """The target bounds the ratio to the peer if the row has one, and else the value."""

    title: str
    measure: Callable[[float], Reading]
    unit: str
    peer: str | None = None
    at_least: float | None = None
    at_most: float | None = None


_planes, _cards, _moves = (partial(stepping.batch, name) for name in ("planes", "cards", "moves"))
_quick, _on_planes = (partial(agents.training, recipe) for recipe in ("quick", "planes"))
_planner = partial(agents.milliseconds_a_game, "planner", 200)
_champion = partial(agents.milliseconds_a_game, "champion", 20)

ROWS = {
    "aec": Row("env(), last() and step()", stepping.aec, "steps/s", PEER, at_least=20),
    "gymnasium": Row("SkipBo-v0 against greedy", stepping.single, "steps/s", PEER),
    "batch": Row("BatchEnv, 1,024 games, planes", _planes, "steps/s", PEER, at_least=400),
    "cards": Row("The same with cards", _cards, "steps/s", PEER),
    "moves": Row("The same with moves", _moves, "steps/s", PEER),
    "threads": Row("8,192 games, 2 threads", stepping.threads, "steps/s", "1 thread", at_least=1.7),
    "copy": Row("GameBatch, 1,024 games by index", search.copy, "us", STEP, at_most=1.5),
    "sample": Row("GameBatch.sample()", search.sample, "us", STEP, at_most=8),
    "step": Row("GameBatch.step(), planes, masks", search.step, "us", STEP, at_most=2),
    "turns": Row("turns(), with planes", search.turns, "options/s", "BatchEnv steps/s"),
    "memory": Row("100,000 games, above idle", processes.batch_memory, "MB", at_most=300),
    "startup": Row("New process to first step", processes.start_up, "s", "bare imports", at_most=2),
    "compile": Row("The same, empty cache", processes.cold_start, "s", at_most=60),
    "arena": Row("Arena, greedy on greedy", stepping.arena, "steps/s", PEER, at_least=100),
    "arena_memory": Row(
        "Arena, 1,000,000 games", processes.arena_memory, "MB", "100,000 games", at_most=1.1
    ),
    "planner": Row("planner against greedy", _planner, "ms/game", at_most=10),
    "champion": Row("champion against greedy", _champion, "ms/game", at_most=100),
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
