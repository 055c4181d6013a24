"""A run in a process of its own: it may crash, and shares no random generator with another."""

import os
import pickle
import subprocess
import sys
import traceback
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from skipbo_agents.loading.code import describe
from skipbo_agents.loading.spec import STAND_INS, Spec
from skipbo_env import SkipBoError
from skipbo_train.run.loop import Progress, train

OUTPUT = "output.log"  # in the run's folder: all that the process printed


@dataclass(frozen=True)
class Job:
    recipe: Mapping[str, Any]
    folder: Path
    stand_ins: Mapping[str, Spec] = field(default_factory=dict)
    import_path: list[str] = field(default_factory=lambda: list(sys.path))


def run_in_process(job: Job, go_on: Callable[[int], bool]) -> str | None:
    """Train, or resume. Returns None if the run finished, and otherwise why it did not.

    `go_on` is told the steps after each update. If it says no, the run is saved and ends.
    """
    job.folder.mkdir(parents=True, exist_ok=True)
    # With -P, a file in the current folder can't take the place of a library.
    command = [sys.executable, "-P", "-X", "utf8", "-c", f"from {__name__} import main; main()"]
    with (
        open(job.folder / OUTPUT, "ab") as log,
        subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=log) as run,
    ):
        assert run.stdin is not None
        assert run.stdout is not None
        with suppress(EOFError, OSError, pickle.UnpicklingError):  # it died
            with run.stdin:
                pickle.dump(job, run.stdin)
            while isinstance(report := pickle.load(run.stdout), int):
                if not go_on(report):
                    return "it was stopped"
            return None if report is None else str(report)
    code = run.returncode
    return f"its process ended with {f'signal {-code}' if code < 0 else f'status {code}'}"


def main() -> None:
    """Read a Job, and report the steps after each update and then the outcome."""
    job: Job = pickle.load(sys.stdin.buffer)
    reports = os.dup(1)
    os.dup2(2, 1)  # whatever a plug-in prints goes to the log
    sys.path += [folder for folder in job.import_path if folder not in sys.path]
    STAND_INS.update(job.stand_ins)

    def report(message: int | str | None) -> bool:
        try:
            os.write(reports, pickle.dumps(message))
        except OSError:  # the sweep has stopped listening, or is gone
            return False
        return True

    def after_update(progress: Progress) -> bool:
        return report(progress.steps)

    try:
        train(job.recipe, job.folder, callback=after_update, resume=True)
    except KeyboardInterrupt:
        report("it was interrupted")
    except Exception as error:
        traceback.print_exc()
        report(str(error) if isinstance(error, SkipBoError) else describe(error))
    else:
        report(None)
