"""A run on a cluster's worker, which shares no files with us.

The run so far travels with the task. Its checkpoints are left with the scheduler as they come,
where we fetch them, and where the next worker finds them if this one is lost.
"""

import pickle
import tempfile
import time
from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from skipbo_agents.arena.play.agent_files import agent_files, unpack
from skipbo_agents.execution import this_site
from skipbo_agents.execution.pool import Notes
from skipbo_agents.loading import AgentError
from skipbo_agents.loading.spec import Spec, parse
from skipbo_env.files import write_atomic
from skipbo_train.run.folder import CHECKPOINT, FILES
from skipbo_train.sweeps.plan import Trial
from skipbo_train.sweeps.process import Job, run_in_process

Files = dict[str, bytes]

# The notes. Under these two topics, by run: its steps, and those of the folder that it last left.
# That folder is under a topic of the run's own, so that it can be fetched alone.
STEPS, LEFT_AT, _FOLDER = "steps", "left at", "folder"
_REPORT_EVERY = 1.0  # seconds


def named_files(trials: Iterable[Trial]) -> dict[str, tuple[Spec, Files]]:
    """The opponents, plug-ins and weights that the recipes name, by their words for them."""
    named = {}
    for text in {text for trial in trials for text in trial.texts()}:
        with suppress(AgentError):  # most texts name no file
            spec = parse(text)
            if files := agent_files(spec):
                named[text] = spec, {place: path.read_bytes() for place, path in files.items()}
    return named


def run(trial: Trial, so_far: Files) -> tuple[str | None, Files]:
    """In a pool that shares the named files: why the run failed, if it did, and its folder."""
    site, reported = this_site(), 0.0
    with tempfile.TemporaryDirectory(prefix="skipbo-", ignore_cleanup_errors=True) as scratch:
        folder = Path(scratch, "run")
        outbox = _Outbox(folder, Path(scratch))
        write_folder(folder, left_folder(site.notes, trial) or so_far)
        stand_ins = {
            text: unpack(spec, files, Path(scratch, str(number)))
            for number, (text, (spec, files)) in enumerate(site.shared.items())
            if text in trial.texts()
        }

        def report(steps: int) -> None:
            nonlocal reported
            if time.monotonic() - reported >= _REPORT_EVERY:
                site.notes.put(STEPS, trial.folder, steps)
                if copy := outbox.take():
                    site.notes.put(trial.folder, _FOLDER, copy[1])
                    site.notes.put(LEFT_AT, trial.folder, copy[0])
                reported = time.monotonic()

        job = Job(trial.settings, folder, stand_ins, outbox.offer, save_when_stopped=False)
        return run_in_process(job, report), read_folder(folder)


def left_folder(notes: Notes, trial: Trial) -> Files:
    """The run's folder at the last checkpoint that a worker left, if any did."""
    return notes.get(trial.folder).get(_FOLDER) or {}


def forget(notes: Notes, trial: Trial) -> None:
    notes.put(trial.folder, _FOLDER, None)


@dataclass
class _Outbox:
    """The run's own process copies its folder, so the copy is whole and holds no file open that
    the run would replace. One copy waits at a time, so a slow network delays no training."""

    folder: Path
    scratch: Path
    copied: int = 0  # when the last checkpoint copied was written

    def offer(self, steps: int) -> None:
        with suppress(FileNotFoundError):  # no checkpoint yet
            written = (self.folder / CHECKPOINT).stat().st_mtime_ns
            if written != self.copied and not (self.scratch / "copy").exists():
                write_atomic(self.scratch / "copy", pickle.dumps((steps, read_folder(self.folder))))
                self.copied = written

    def take(self) -> tuple[int, Files] | None:
        with suppress(FileNotFoundError):
            copy: tuple[int, Files] = pickle.loads((self.scratch / "copy").read_bytes())
            (self.scratch / "copy").unlink()
            return copy
        return None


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
