"""A run on a cluster's worker, which shares no files with us: they travel with the task."""

import os
import tempfile
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from skipbo_agents.arena.play.agent_files import agent_files, unpack
from skipbo_agents.execution.cluster import abandoned
from skipbo_agents.loading import AgentError
from skipbo_agents.loading.spec import Spec, parse
from skipbo_env.files import write_atomic
from skipbo_train.run.folder import FILES
from skipbo_train.sweeps.plan import Trial
from skipbo_train.sweeps.process import OUTPUT, Job, run_in_process

Files = dict[str, bytes]


@dataclass(frozen=True)
class Parcel:
    recipe: Mapping[str, Any]
    folder: Files
    """The run so far."""
    named: Mapping[str, tuple[Spec, Files]]
    """The opponents, plug-ins and weights that the recipe names, by its words for them."""


def pack(trial: Trial, folder: Path) -> Parcel:
    named = {}
    for text in trial.texts():
        with suppress(AgentError):  # most texts name no file
            spec = parse(text)
            if files := agent_files(spec):
                named[text] = spec, {place: path.read_bytes() for place, path in files.items()}
    return Parcel(trial.settings, _read_folder(folder), named)


def run_parcel(parcel: Parcel) -> tuple[str | None, Files]:
    """On the worker: why the run failed, if it did, and its folder."""
    with tempfile.TemporaryDirectory(prefix="skipbo-", ignore_cleanup_errors=True) as scratch:
        folder = Path(scratch, "run")
        write_folder(folder, parcel.folder)
        stand_ins = {
            text: unpack(spec, files, Path(scratch, str(number)))
            for number, (text, (spec, files)) in enumerate(parcel.named.items())
        }
        failure = run_in_process(Job(parcel.recipe, folder, stand_ins), lambda _: not abandoned())
        return failure, _read_folder(folder)


def write_folder(folder: Path, files: Files) -> None:
    """The checkpoint goes before the files that follow from it, in case we are stopped."""
    for name in (*FILES, OUTPUT):
        if name in files:
            write_atomic(folder / name, files[name])


def _read_folder(folder: Path) -> Files:
    names = [name for name in (*FILES, OUTPUT) if os.path.isfile(folder / name)]
    return {name: (folder / name).read_bytes() for name in names}
