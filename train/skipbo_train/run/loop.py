"""The loop of every run: update, evaluate now and then, and save."""

import sys
import time
import warnings
from collections.abc import Callable, Mapping
from contextlib import closing, nullcontext
from dataclasses import dataclass, field
from pathlib import Path
from statistics import fmean
from typing import Any

import numpy as np

from skipbo_agents.execution.lock import locked
from skipbo_agents.weights import write_weights
from skipbo_env.files import FilePath, printable
from skipbo_train.run import evaluation, logs, signals
from skipbo_train.run.folder import CURVE, LAST, Folder, History, unless_in_use
from skipbo_train.run.learner import OWN_KIND, Checkpoint, Learner, algorithm
from skipbo_train.run.recipe import Source
from skipbo_train.run.resume import settle
from skipbo_train.run.settings import Recipe


@dataclass(frozen=True)
class Progress:
    """What a callback is told after each update."""

    steps: int
    total: int
    metrics: Mapping[str, float]
    """This update's row of `progress.csv`."""
    scores: Mapping[str, float]
    """The share of games won against each opponent. Empty unless an evaluation fell here."""
    watched: Mapping[str, float] = field(default_factory=dict)
    """The same for `evaluation.watch`."""

    @property
    def score(self) -> float | None:
        """The mean of `scores`, by which the best agent is picked."""
        return fmean(self.scores.values()) if self.scores else None


@dataclass(frozen=True)
class Run:
    """A run that has ended. `skipbo_agents.load` takes it, as it takes its folder."""

    folder: Path
    steps: int
    finished: bool
    """False if it was stopped before its budget was spent."""
    best_score: float | None
    """The best agent's mean score in the periodic evaluation, if there was one."""

    def __fspath__(self) -> str:
        return str(self.folder)


class Interrupted(KeyboardInterrupt):
    """Ctrl-C or SIGTERM ended a run, which was saved first."""

    def __init__(self, run: Run, signal: int) -> None:
        super().__init__(run, signal)
        self.run, self.signal = run, signal

    def __str__(self) -> str:
        return (
            f"saved {self.run.folder} at {self.run.steps:,} steps; resume=True goes on from there"
        )


def train(
    recipe: Source,
    out: FilePath,
    overrides: Mapping[str, Any] | None = None,
    callback: Callable[[Progress], bool | None] | None = None,
    *,
    resume: bool = False,
    scheduler: str | None = None,
    quiet: bool = False,
) -> Run:
    """Train by a shipped recipe, a TOML file or a mapping, into the folder `out`.

    `overrides` are as for `--set`: `{"steps": 1e6, "rules.players": 3}`. `callback` is called after
    each update, and stops the run by returning False. With `resume`, a run that is already in
    `out` goes on. Unless `quiet`, each evaluation prints a line to standard error.
    """
    folder = Folder(out)
    settings, changed = settle(recipe, overrides or {}, folder, resume)
    for opponent in (*settings.evaluation.opponents, *settings.evaluation.watch):
        evaluation.check_agent(opponent, settings.all_rules())
    learner = algorithm(settings.algorithm).Learner(settings, scheduler)
    for doubt in settings.doubts():
        warnings.warn(doubt, stacklevel=2)
    with closing(learner), locked(folder.path):
        settle(recipe, overrides or {}, folder, resume)  # again, now that the folder is ours alone
        loop = _Loop(settings, learner, folder, quiet)
        folder.describe(settings, changed)
        with signals.deferred() as caught:
            try:
                run = loop.run(callback, caught)
            except Exception:
                folder.clear_if_unsaved()
                raise
    if caught and not run.finished:
        raise Interrupted(run, caught[0])
    return run


class _Loop:
    def __init__(self, recipe: Recipe, learner: Learner, folder: Folder, quiet: bool) -> None:
        self.recipe, self.learner, self.folder, self.quiet = recipe, learner, folder, quiet
        self.history = History()
        if saved := folder.load():
            learner.restore(saved[0])
            self.history = saved[1]
            folder.publish(self._agent(), self.history)
            self._draw()
            self._say(f"Resuming at {learner.steps:,} of {recipe.steps:,} steps")
        self.saved_at = learner.steps
        last = self.history.rows[-1] if self.history.rows else {}
        self.wall_zero = time.monotonic() - last.get("time/seconds", 0)
        self.cpu_zero = time.process_time() - last.get("time/cpu_seconds", 0)

    def run(self, callback: Callable[[Progress], bool | None] | None, caught: list[int]) -> Run:
        learner = self.learner
        while learner.steps < self.recipe.steps and not caught:
            with getattr(learner, "working", nullcontext)():
                progress = self._update()
            try:
                answer = callback(progress) if callback else None
            except Exception:  # which is how Optuna prunes
                self._save()
                raise
            if isinstance(answer, bool | np.bool_) and not answer:
                break
        if learner.steps > self.saved_at:
            self._save()
        best = self.history.best[1]["score"] if self.history.best else None
        return Run(self.folder.path, learner.steps, learner.steps >= self.recipe.steps, best)

    def _update(self) -> Progress:
        recipe, before = self.recipe, self.learner.steps
        metrics = {key: float(value) for key, value in self.learner.update().items()}
        steps = self.learner.steps

        def passed(every: int) -> bool:
            return every > 0 and steps // every > before // every

        judged = passed(recipe.evaluation.every) or steps >= recipe.steps
        scores, watched = self._evaluate() if judged else ({}, {})
        shown = scores | watched
        row: logs.Row = {
            "steps": steps,
            "time/seconds": time.monotonic() - self.wall_zero,
            "time/cpu_seconds": time.process_time() - self.cpu_zero,
            **{logs.SCORE + name: score for name, score in shown.items()},
            **metrics,
        }
        self.history.rows.append(row)
        if passed(recipe.keep_every):  # before the checkpoint, so that no kill can lose it
            self.folder.keep(self._agent(), steps)
        if scores or passed(recipe.checkpoint_every) or passed(recipe.keep_every):
            self._save()
        if scores:
            self._draw()
            results = "; ".join(f"{score:.1%} against {name}" for name, score in shown.items())
            self._say(f"{steps:>12,} steps, {row['time/seconds']:4.0f} s: {results}")
        return Progress(steps, recipe.steps, dict(row), scores, watched)

    def _evaluate(self) -> tuple[dict[str, float], dict[str, float]]:
        """The scores that pick the best agent, and those that are only watched."""
        tensors, metadata = self._agent()
        write_weights(self.folder.path / LAST, tensors, metadata)
        scores, watched = (
            evaluation.score(self.folder.path / LAST, self.recipe, opponents) if opponents else {}
            for opponents in (self.recipe.evaluation.opponents, self.recipe.evaluation.watch)
        )
        mean, best = fmean(scores.values()), self.history.best
        if best is None or mean >= best[1]["score"]:
            copies = {name: array.copy() for name, array in tensors.items()}
            self.history.best = copies, {**metadata, "score": mean}
        return scores, watched

    def _agent(self) -> Checkpoint:
        tensors, metadata = self.learner.weights()
        origin = {"recipe": self.recipe.model_dump(mode="json"), "steps": self.learner.steps}
        return tensors, {"kind": OWN_KIND} | metadata | origin

    def _save(self) -> None:
        self.folder.save(self.learner.state(), self.history)
        self.saved_at = self.learner.steps
        self.folder.publish(self._agent(), self.history)

    def _draw(self) -> None:
        with unless_in_use(path := self.folder.path / CURVE):
            logs.write_curve(path, self.history.rows, self.recipe.evaluation.games)

    def _say(self, text: str) -> None:
        if not self.quiet:
            print(printable(text), file=sys.stderr, flush=True)
