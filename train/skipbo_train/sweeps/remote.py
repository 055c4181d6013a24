"""A run on a cluster's worker, which shares no files with us.

The run so far travels with the task. Its checkpoints are left with the scheduler as they come,
where we fetch them, and where the next worker finds them if this one is lost.
"""

import tempfile
import time
from collections.abc import Iterable, Mapping
from contextlib import suppress
from pathlib import Path

from skipbo_agents.execution import this_site
from skipbo_agents.execution.cluster import Notes
from skipbo_agents.loading import AgentError
from skipbo_agents.loading.sources import Bundle
from skipbo_agents.loading.spec import parse
from skipbo_env.files import write_atomic
from skipbo_train.run.folder import CHECKPOINT, FILES
from skipbo_train.sweeps.plan import Trial
from skipbo_train.sweeps.process import Job, run_in_process

Files = dict[str, bytes]

# The notes. Under these two topics, by run: its steps, and those of the folder that it last left.
# That folder is under a topic of the run's own, so that it can be fetched alone.
STEPS, LEFT_AT, _FOLDER = "steps", "left at", "folder"
_REPORT_EVERY = 1.0  # seconds


def named_files(trials: Iterable[Trial]) -> dict[str, Bundle]:
    """The opponents, plug-ins and weights that the recipes name, by their words for them."""
    named = {}
    for text in {text for trial in trials for text in trial.texts()}:
        with suppress(AgentError):  # most texts name no file
            if (bundle := Bundle.of(parse(text))).contents:
                named[text] = bundle
    return named


def run(trial: Trial, so_far: Files) -> tuple[str | None, Files]:
    """In a pool that shares the named files: why the run failed, if it did, and its folder."""
    site, reported, left = this_site(), 0.0, 0
    with tempfile.TemporaryDirectory(prefix="skipbo-", ignore_cleanup_errors=True) as scratch:
        folder = Path(scratch, "run")
        write_folder(folder, left_folder(site.notes, trial) or so_far)
        homes = [bundle.folder for bundle in site.shared.values()]  # neighbours stay together
        stand_ins = {
            text: bundle.unpack(Path(scratch, str(homes.index(bundle.folder))))
            for text, bundle in site.shared.items()
            if text in trial.texts()
        }

        def report(steps: int) -> None:
            nonlocal reported, left
            if time.monotonic() - reported >= _REPORT_EVERY:
                site.notes.put(STEPS, trial.folder, steps)
                reported = time.monotonic()
            checkpoint = folder / CHECKPOINT
            if checkpoint.exists() and checkpoint.stat().st_mtime_ns != left:
                site.notes.put(trial.folder, _FOLDER, read_folder(folder))
                site.notes.put(LEFT_AT, trial.folder, steps)
                left = checkpoint.stat().st_mtime_ns

        job = Job(trial.settings, folder, stand_ins, save_when_stopped=False)
        return run_in_process(job, report), read_folder(folder)


def left_folder(notes: Notes, trial: Trial) -> Files:
    """The run's folder at the last checkpoint that a worker left, if any did."""
    return notes.get(trial.folder).get(_FOLDER) or {}


def forget(notes: Notes, trial: Trial) -> None:
    notes.put(trial.folder, _FOLDER, None)


def write_folder(folder: Path, files: Mapping[str, bytes]) -> None:
    """In case we are stopped, the checkpoint goes before the files that follow from it, and after
    those that don't, such as the kept weights."""
    for name in (*sorted(files.keys() - FILES), *FILES):
        if name in files:
            write_atomic(folder / name, files[name])


def read_folder(folder: Path) -> Files:
    """Without the lock and any half-written file, whose names start with a dot."""
    paths = [path for path in folder.rglob("[!.]*") if path.is_file()]
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in paths}
