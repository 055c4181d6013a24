"""A sweep's folder, and its record of which runs are finished."""

import json
import shutil
from importlib.metadata import version
from pathlib import Path

from skipbo_env import SkipBoError
from skipbo_env.files import naming, read_json, write_atomic
from skipbo_env.rules.lenient import check_version
from skipbo_train.run.folder import ABOUT, Folder
from skipbo_train.run.resume import settle
from skipbo_train.sweeps.plan import Trial

VERSION = 1
LEDGER, CURVES, BENCHMARK = "sweep.json", "curves.png", "benchmark"


class Ledger:
    def __init__(self, folder: Path, resume: bool) -> None:
        self.folder = folder
        self._finished: dict[str, int] = {}  # the steps of each run, by its folder
        self._benchmark: object = None  # what the games in the benchmark's folder were played for
        if any(folder.glob(f"*/seed-*/{ABOUT}")):
            if not resume:
                raise SkipBoError(
                    f"{folder} already holds a sweep; add --resume to go on with it, "
                    "or choose another folder"
                )
            if (folder / LEDGER).exists():
                self._read()
        elif not (folder / LEDGER).exists():
            for taken in (folder / name for name in (CURVES, BENCHMARK)):
                if taken.exists():
                    raise SkipBoError(f"{taken} would be overwritten; choose another folder")

    def is_finished(self, trial: Trial) -> bool:
        """Refuses a run's folder that holds something else."""
        run = Folder(self.folder / trial.folder)
        if (about := run.read_about()) is None:
            run.check_free()
            self._finished.pop(trial.folder, None)  # its folder was deleted
        else:
            with naming(run.path):
                settle(trial.settings, {}, about)
        return self._finished.get(trial.folder, 0) >= trial.recipe.steps

    def finish(self, trial: Trial) -> None:
        self._finished[trial.folder] = trial.recipe.steps
        self._benchmark = None
        self.save()

    def benchmark_folder(self, runs: list[Path], games: int | None) -> Path:
        """The same benchmark resumes there. The games of any other are cleared away."""
        asked = {"runs": list(map(str, runs)), "games": games, "skipbo": version("skipbo")}
        if asked != self._benchmark:
            shutil.rmtree(self.folder / BENCHMARK, ignore_errors=True)
            self._benchmark = asked
            self.save()
        return self.folder / BENCHMARK

    def save(self) -> None:
        ledger = {"version": VERSION, "finished": self._finished, "benchmark": self._benchmark}
        write_atomic(self.folder / LEDGER, json.dumps(ledger, indent=2, sort_keys=True) + "\n")

    def _read(self) -> None:
        path = self.folder / LEDGER
        ledger = read_json(path)
        check_version("sweep", ledger, VERSION, SkipBoError)
        steps = ledger.get("finished") if isinstance(ledger, dict) else None
        if not isinstance(steps, dict) or not all(type(each) is int for each in steps.values()):
            raise SkipBoError(f"{path} is damaged; delete it, and --resume will rebuild it")
        self._finished, self._benchmark = steps, ledger.get("benchmark")
