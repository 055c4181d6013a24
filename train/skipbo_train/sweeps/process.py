"""A run in a process of its own: it may crash, and shares no random generator with another."""

import os
import time
import traceback
from collections.abc import Callable, Mapping
from contextlib import closing
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from skipbo_agents.errors import describe
from skipbo_agents.execution import this_site
from skipbo_agents.execution.worker import Died, Worker, ask_caller
from skipbo_agents.loading.spec import STAND_INS, Spec
from skipbo_env import SkipBoError
from skipbo_train.run.loop import train

OUTPUT = "output.log"  # in the run's folder: all that the process printed
SAVING_TIME = 120  # seconds in which a run that is stopped may end its update and save


@dataclass(frozen=True)
class Job:
    recipe: Mapping[str, Any]
    folder: Path
    stand_ins: Mapping[str, Spec] = field(default_factory=dict)
    save_when_stopped: bool = True


def run_in_process(job: Job, report: Callable[[int], None]) -> str | None:
    """In a pool: train, or resume. Returns None if the run finished, and otherwise why it did not.

    `report` is told the steps after each update, while the run writes no file. When the pool
    closes, the run ends.
    """
    job.folder.mkdir(parents=True, exist_ok=True)
    site, patience = this_site(), 0.0

    def go_on(steps: int) -> bool:
        nonlocal patience
        patience = time.monotonic() + SAVING_TIME if job.save_when_stopped else 0
        if not site.closed:
            report(steps)
        return not site.closed

    def give_up() -> bool:
        return site.closed and time.monotonic() > patience

    with closing(Worker(None, {"PYTHONHASHSEED": "0"})) as worker:
        try:
            return worker.call(_train, job, give_up=give_up, answer=go_on)
        except Died as death:
            return str(death)


def _train(job: Job) -> str | None:
    with open(job.folder / OUTPUT, "ab") as log:
        for stream in (1, 2):
            os.dup2(log.fileno(), stream)
    STAND_INS.update(job.stand_ins)
    try:
        run = train(job.recipe, job.folder, callback=lambda now: ask_caller(now.steps), resume=True)
    except KeyboardInterrupt:
        return "it was interrupted"
    except Exception as error:
        traceback.print_exc()
        return str(error) if isinstance(error, SkipBoError) else describe(error)
    return None if run.finished else "it was stopped"
