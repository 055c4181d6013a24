"""The options that `evaluate`, `tournament` and `benchmark` share."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from numbers import Real
from pathlib import Path

from skipbo_agents.execution import check_workers
from skipbo_env import SkipBoError
from skipbo_env.base.checks import flag
from skipbo_env.base.errors import shorten
from skipbo_env.files import FilePath
from skipbo_env.files.text import as_path

MOVE_TIME = 10.0  # seconds, in a worker process, unless another limit is given

Progress = Callable[[int, int], object]


@dataclass(frozen=True)
class Options:
    """How to run, as the arena's three functions all take it."""

    workers: int
    scheduler: str | None
    move_time: float | None
    debug: bool
    out: FilePath | None
    resume: bool
    records: bool
    progress: Progress | None
    stacks: bool = True  # with `debug`, a worker that hangs or crashes prints where

    def __post_init__(self) -> None:
        check_workers(self.workers, self.scheduler)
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
    def limit(self) -> float:
        return float(self.move_time or MOVE_TIME)
