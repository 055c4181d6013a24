"""A sweep from end to end: train what is not yet trained, draw the curves, run the benchmark."""

import json
import shutil
import sys
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import skipbo_agents
from skipbo_agents.arena.play.contest import MAX_GAMES
from skipbo_agents.execution import check_workers
from skipbo_agents.loading.spec import parse
from skipbo_env import SkipBoError
from skipbo_env.base.checks import whole_number
from skipbo_env.base.extras import require
from skipbo_env.files import FilePath, naming, open_atomic, printable, read_json, write_atomic
from skipbo_env.files.text import as_path
from skipbo_env.rules.lenient import check_version
from skipbo_train.run.folder import ABOUT, Folder
from skipbo_train.run.recipe import Source
from skipbo_train.run.resume import settle
from skipbo_train.sweeps.curves import plot_curves
from skipbo_train.sweeps.plan import Trial, plan
from skipbo_train.sweeps.process import OUTPUT
from skipbo_train.sweeps.schedule import run_here, run_on_cluster

VERSION = 1
NOTES, CURVES, BENCHMARK = "sweep.json", "curves.png", "benchmark"

Report = Callable[[int, int, str], None]


@dataclass(frozen=True)
class Sweep:
    """A sweep that has ended. It prints as the benchmark's table."""

    folder: Path
    groups: Mapping[str, Sequence[Path]]
    """The finished runs' folders, by their place in the grid."""
    failures: Mapping[Path, str]
    """Why each of the other runs did not finish."""
    benchmark: "skipbo_agents.Benchmark"

    def __str__(self) -> str:
        return str(self.benchmark)


def sweep(
    recipe: Source,
    out: FilePath,
    seeds: Iterable[int] = (1, 2, 3),
    grid: Mapping[str, Iterable[Any]] | None = None,
    overrides: Mapping[str, Any] | None = None,
    *,
    workers: int = 1,
    scheduler: str | None = None,
    resume: bool = False,
    games: int | None = None,
    progress: Report | None = None,
) -> Sweep:
    """Train one run for each seed and each combination of the grid's values, and compare them.

    `overrides` apply to every run. `games` caps each row of the benchmark, which uses the tuning
    deals if there are combinations to choose from. `progress` is told `(done, total, stage)`.
    """
    folder, report = as_path(out), progress or (lambda *_: None)
    trials = plan(recipe, seeds, grid or {}, overrides or {})
    workers = check_workers(workers, scheduler)
    if games is not None:
        games = whole_number("games", games, 1, MAX_GAMES)
    _check_folder(folder, resume)
    failures = _train(trials, folder, workers, scheduler, report)

    groups: dict[str, list[Path]] = {trial.group: [] for trial in trials}
    for trial in trials:
        if folder / trial.folder not in failures:
            groups[trial.group].append(folder / trial.folder)
    if not (groups := {group: runs for group, runs in groups.items() if runs}):
        raise SkipBoError(f"no run finished; each has its {OUTPUT}, and --resume tries them again")
    with open_atomic(folder / CURVES) as file:
        plot_curves(groups).savefig(file, format="png")
    # An agent with plug-ins finds them only here.
    portable = not any(":" in text for trial in trials for text in trial.texts())
    benchmark = skipbo_agents.benchmark(
        groups,
        games=games,
        tuning=len({trial.group for trial in trials}) > 1,
        workers=workers,
        scheduler=scheduler if portable else None,
        out=_benchmark_folder(folder, [run for runs in groups.values() for run in runs], games),
        resume=True,
        progress=lambda done, total: report(done, total, "benchmark"),
    )
    return Sweep(folder, groups, failures, benchmark)


def _check_folder(folder: Path, resume: bool) -> None:
    has_runs = any(folder.glob(f"*/seed-*/{ABOUT}"))
    if has_runs and not resume:
        raise SkipBoError(
            f"{folder} already holds a sweep; add --resume to go on with it, "
            "or choose another folder"
        )
    if (folder / NOTES).exists():
        check_version("sweep", read_json(folder / NOTES), VERSION, SkipBoError)
        return
    for taken in (folder / CURVES, folder / BENCHMARK):
        if taken.exists() and not has_runs:
            raise SkipBoError(f"{taken} would be overwritten; choose another folder")


def _note_benchmark(folder: Path, asked: object) -> None:
    notes = {"version": VERSION, "benchmark": asked}
    write_atomic(folder / NOTES, json.dumps(notes, indent=2) + "\n")


def _benchmark_folder(folder: Path, runs: list[Path], games: int | None) -> Path:
    """The same benchmark resumes there. The games of any other are cleared away."""
    asked = {"runs": list(map(str, runs)), "games": games}
    match (folder / NOTES).exists() and read_json(folder / NOTES):
        case {"benchmark": dict(begun)} if asked.items() <= begun.items():
            pass
        case _:
            shutil.rmtree(folder / BENCHMARK, ignore_errors=True)
            _note_benchmark(folder, asked)
    return folder / BENCHMARK


def _has_finished(trial: Trial, run: Folder) -> bool:
    """Refuses a run's folder that holds something else."""
    with naming(run.path):
        settle(trial.settings, {}, run, resume=True)
    return run.has_finished(trial.recipe.steps)


def _train(
    trials: Sequence[Trial], folder: Path, workers: int, scheduler: str | None, report: Report
) -> dict[Path, str]:
    todo = [trial for trial in trials if not _has_finished(trial, Folder(folder / trial.folder))]
    if len(todo) < len(trials):
        _say(f"Skipping {len(trials) - len(todo)} of {len(trials)} runs, which are finished")
    if not todo:
        return {}
    if scheduler is None and todo[0].recipe.algorithm == "ppo":
        require("train")
    if scheduler is None:  # a cluster's workers may have files that we lack
        for name in dict.fromkeys(name for trial in todo for name in trial.recipe.agent_names()):
            parse(name)
    spent, total, left = 0, sum(trial.recipe.steps for trial in todo), len(todo)

    def tick(under_way: int) -> None:
        report(spent + under_way, total, f"training, {left} of {len(todo)} runs left")

    if scheduler is None:
        endings = run_here(todo, folder, workers, tick)
    else:
        endings = run_on_cluster(todo, folder, scheduler, tick)
    _note_benchmark(folder, None)  # its agents are about to change
    failures = {}
    with closing(endings):
        for trial, failure in endings:
            spent, left, path = spent + trial.recipe.steps, left - 1, folder / trial.folder
            if failure is not None:
                failures[path] = failure
            _say(f"Finished {path}" if failure is None else f"Failed {path}: {failure}")
    return failures


def _say(text: str) -> None:
    print("\n".join(map(printable, text.split("\n"))), file=sys.stderr, flush=True)
