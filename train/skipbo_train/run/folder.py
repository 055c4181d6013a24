"""A run's folder. The checkpoint is the one record of a run; the other files follow from it."""

import json
import platform
import shutil
import time
import warnings
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from importlib.metadata import PackageNotFoundError, version
from pathlib import Path
from typing import Any

import numpy as np
import tomli_w

from skipbo_agents.weights import Tensors, WeightsError, read_weights, write_weights
from skipbo_env import SkipBoError
from skipbo_env.files import FilePath, read_json, write_atomic
from skipbo_env.files.text import as_path
from skipbo_env.rules.lenient import check_version
from skipbo_train.run import logs, own_code
from skipbo_train.run.learner import Checkpoint
from skipbo_train.run.settings import Recipe

VERSION = 1
ABOUT, RECIPE, CHECKPOINT = "run.json", "recipe.toml", "checkpoint.safetensors"
BEST, LAST = "best.safetensors", "last.safetensors"
LOG, CURVE, EVENTS = "progress.csv", "curve.png", "events.out.tfevents.skipbo"
FILES = (ABOUT, RECIPE, CHECKPOINT, BEST, LAST, LOG, CURVE, EVENTS)
KEPT = "kept"  # a folder of agents, each named for its steps
PACKAGES = ("skipbo", "numpy", "numba", "torch", "stable-baselines3", "sb3-contrib")


@dataclass
class History:
    """What a run knows besides its learner's state."""

    rows: list[logs.Row] = field(default_factory=list)
    best: Checkpoint | None = None
    started: float = field(default_factory=time.time)

    @property
    def steps(self) -> int:
        return int(self.rows[-1]["steps"]) if self.rows else 0


class Folder:
    def __init__(self, path: FilePath) -> None:
        self.path = as_path(path)
        self._events = logs.Events(self.path / EVENTS)

    def check_free(self) -> None:
        if self.path.exists() and not self.path.is_dir():
            raise SkipBoError(f"{self.path} is a file; give a folder for the run")
        if (self.path / ABOUT).exists():
            raise SkipBoError(
                f"{self.path} already holds a run; add --resume to go on with it, "
                "or choose another folder"
            )
        for name in (*FILES, own_code.COPY, *self.kept()):
            if (self.path / name).exists():
                raise SkipBoError(f"{self.path} already has a {name}; choose another folder")

    def kept(self) -> list[str]:
        """The kept agents' paths within the folder."""
        return sorted(f"{KEPT}/{path.name}" for path in (self.path / KEPT).glob("*.safetensors"))

    def keep(self, agent: Checkpoint, steps: int) -> None:
        write_weights(self.path / KEPT / f"{steps}.safetensors", *agent)

    def read_about(self) -> dict[str, Any] | None:
        path = self.path / ABOUT
        if not path.is_file():
            return None
        about: dict[str, Any] = read_json(path)
        check_version("run", about, VERSION, SkipBoError)
        return about | {key: own_code.moved(about[key], self.path) for key in ("recipe", "changed")}

    def describe(self, recipe: Recipe, changed: Mapping[str, Any]) -> None:
        """`changed` holds the keys that differ from the recipe's file, which a resume remembers."""
        versions = {"python": platform.python_version()}
        for package in PACKAGES:
            with suppress(PackageNotFoundError):
                versions[package] = version(package)
        about = {
            "version": VERSION,
            "seed": recipe.seed,
            "versions": versions,
            "platform": platform.platform(),
            "rules": [rules.to_dict() for rules in recipe.all_rules()],
            "recipe": recipe.model_dump(mode="json"),
            "changed": changed,
            "code": own_code.OwnCode.of(recipe).digests,
        }
        write_atomic(self.path / ABOUT, json.dumps(about, indent=2) + "\n")
        text = tomli_w.dumps(recipe.model_dump(mode="json", exclude_none=True))
        write_atomic(self.path / RECIPE, text)
        own_code.keep_copy(recipe, self.path)

    def clear_if_unsaved(self) -> None:
        """A run that failed before its first checkpoint shouldn't stand in the way of the next."""
        if not (self.path / CHECKPOINT).exists():
            shutil.rmtree(self.path / own_code.COPY, ignore_errors=True)
            for name in (*self.kept(), LAST, RECIPE, ABOUT):
                (self.path / name).unlink(missing_ok=True)

    def save(self, learner: Checkpoint, history: History) -> None:
        arrays, best = {f"learner/{name}": array for name, array in learner[0].items()}, None
        if history.best is not None:
            arrays |= {f"best/{name}": array for name, array in history.best[0].items()}
            best = history.best[1]
        # The JSON goes in an array, since safetensors limits the size of its header.
        rest = {"learner": learner[1], "best": best, "rows": history.rows, "at": history.started}
        arrays["json"] = np.frombuffer(json.dumps(rest).encode(), np.uint8)
        write_weights(self.path / CHECKPOINT, arrays, {"kind": "checkpoint", "version": VERSION})

    def load(self) -> tuple[Checkpoint, History] | None:
        path = self.path / CHECKPOINT
        if not path.exists():
            if (self.path / BEST).exists():
                raise SkipBoError(f"{path} is gone, so this run can't go on; choose another folder")
            return None
        arrays, header = read_weights(path)
        check_version("checkpoint", header, VERSION, WeightsError)
        rest = json.loads(arrays["json"].tobytes())
        best = rest["best"] and (within(arrays, "best/"), rest["best"])
        learner = within(arrays, "learner/"), rest["learner"]
        return learner, History(rest["rows"], best, rest["at"])

    def history(self) -> History:
        saved = self.load()
        return saved[1] if saved else History()

    def has_finished(self, steps: int) -> bool:
        """Whether the run got this far, and was not killed before it wrote its best agent."""
        history = self.history()
        if history.best is None or history.steps < steps or not (self.path / BEST).exists():
            return False
        return read_weights(self.path / BEST)[1] == history.best[1]

    def publish(self, last: Checkpoint, history: History) -> None:
        """Write the agents and the logs. Until the first evaluation, the last agent is the best."""
        write_weights(self.path / LAST, *last)
        write_weights(self.path / BEST, *(history.best or last))
        with unless_in_use(self.path / LOG):
            logs.write_csv(self.path / LOG, history.rows)
        with unless_in_use(self.path / EVENTS):
            self._events.write(history.rows, history.started)


@contextmanager
def unless_in_use(log: Path) -> Iterator[None]:
    """Windows refuses to replace a file that a spreadsheet has open. That must not end a run."""
    try:
        yield
    except (SkipBoError, PermissionError) as error:
        if not isinstance(error.__cause__ or error, PermissionError):
            raise
        warnings.warn(
            f"{log} can't be updated; close it, and the next checkpoint or --resume catches up",
            stacklevel=1,
        )


def within(arrays: Tensors, prefix: str) -> Tensors:
    return {name.removeprefix(prefix): arrays[name] for name in arrays if name.startswith(prefix)}
