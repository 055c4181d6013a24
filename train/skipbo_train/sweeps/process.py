"""A run in a process of its own: it may crash, and shares no random generator with another."""

import os
import traceback
from collections.abc import Callable, Mapping
from contextlib import closing, suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from skipbo_agents.execution import Died, Process, this_site
from skipbo_agents.execution.reaper import stop_asked
from skipbo_agents.loading.code import describe
from skipbo_agents.loading.spec import STAND_INS, Spec
from skipbo_env import SkipBoError
from skipbo_train.run.loop import Progress, train

OUTPUT = "output.log"  # in the run's folder: all that the process printed
SAVING_TIME = 120  # seconds in which a run that is stopped may end its update and save
_STEPS = "steps"  # in the process's folder


@dataclass(frozen=True)
class Job:
    recipe: Mapping[str, Any]
    folder: Path
    stand_ins: Mapping[str, Spec] = field(default_factory=dict)
    after_update: Callable[[int], None] | None = None
    """Called with the steps, in the run's process, while it writes no file."""
    save_when_stopped: bool = True


def run_in_process(job: Job, report: Callable[[int], None]) -> str | None:
    """In a pool: train, or resume. Returns None if the run finished, and otherwise why it did not.

    `report` is told the steps many times a second. When the pool closes, the run ends.
    """
    job.folder.mkdir(parents=True, exist_ok=True)
    site, steps = this_site(), 0
    environment = {**site.environment, "PYTHONHASHSEED": "0", "PYTHONUTF8": "1"}

    def watch() -> None:
        nonlocal steps
        with suppress(OSError, ValueError):  # not written yet
            steps = int((process.folder / _STEPS).read_bytes())
        if site.closed:
            process.stop(at_once=not (steps and job.save_when_stopped))
        else:
            report(steps)

    with closing(Process(environment, SAVING_TIME * job.save_when_stopped)) as process:
        try:
            return process.call(_train, job, process.folder, watch=watch)
        except Died as death:
            how = f"signal {-death.code}" if death.code < 0 else f"status {death.code}"
            return f"its process ended with {how}"


def _train(job: Job, own_folder: Path) -> str | None:
    with open(job.folder / OUTPUT, "ab") as log:
        for stream in (1, 2):
            os.dup2(log.fileno(), stream)
    STAND_INS.update(job.stand_ins)

    def after_update(progress: Progress) -> bool:
        if job.after_update:
            job.after_update(progress.steps)
        (own_folder / _STEPS).write_bytes(b"%d" % progress.steps)
        return not stop_asked(own_folder)

    try:
        run = train(job.recipe, job.folder, callback=after_update, resume=True)
    except KeyboardInterrupt:
        return "it was interrupted"
    except Exception as error:
        traceback.print_exc()
        return str(error) if isinstance(error, SkipBoError) else describe(error)
    return None if run.finished else "it was stopped"
