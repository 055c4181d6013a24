"""The options that `evaluate`, `tournament` and `benchmark` share."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from numbers import Real
from pathlib import Path

from skipbo_agents.arena.play.task import MOST_AT_ONCE
from skipbo_agents.execution import check_workers
from skipbo_env import SkipBoError
from skipbo_env.base.checks import flag, whole_number
from skipbo_env.base.errors import shorten
from skipbo_env.files import FilePath
from skipbo_env.files.text import as_path

Progress = Callable[[int, int], object]


@dataclass(frozen=True)
class Options:
    """How to run, as the arena's three functions all take it."""

    workers: int = 1
    scheduler: str | None = None
    concurrency: int = 1
    launcher: str | None = None
    move_time: float | None = None
    debug: bool = False
    out: FilePath | None = None
    resume: bool = False
    replay: bool = True
    records: bool = False
    progress: Progress | None = None

    def __post_init__(self) -> None:
        check_workers(self.workers, self.scheduler)
        if whole_number("concurrency", self.concurrency, 1, MOST_AT_ONCE) > 1 and not self.is_local:
            raise SkipBoError(
                "--concurrency is for agents that wait, and --workers and --scheduler for those "
                "that compute; give one of them"
            )
        if not flag("replay", self.replay) and not self.resume:
            raise SkipBoError("--no-replay is for a run that goes on; add --resume")
        limit = self.move_time
        if limit is not None and not (isinstance(limit, Real) and 0 < float(limit) < math.inf):
            raise SkipBoError(
                f"move_time must be a number of seconds above 0, not {shorten(limit)}"
            )
        for name in ("resume", "records"):
            if flag(name, getattr(self, name)) and self.out is None:
                raise SkipBoError(f"--{name} needs a folder; add --out DIR")

    @property
    def folder(self) -> Path | None:
        return None if self.out is None else as_path(self.out)

    @property
    def is_local(self) -> bool:
        """Whether this process is the referee."""
        return self.workers == 1 and self.scheduler is None
