"""A run's log as CSV, TensorBoard events and a picture. Each is made anew from the same rows."""

import csv
import io
from collections.abc import Sequence
from importlib.util import find_spec
from pathlib import Path

from skipbo_env.files import csv_cell, open_atomic, write_atomic

Row = dict[str, float]  # `steps`, and the metrics of the update that ended there
Curve = dict[float, float]  # the score, by steps
SCORE = "score/"  # before an opponent's name


def write_csv(path: Path, rows: Sequence[Row]) -> None:
    columns = list(dict.fromkeys(key for row in rows for key in row))
    text = io.StringIO()
    writer = csv.writer(text, lineterminator="\n")
    writer.writerow(map(csv_cell, columns))
    writer.writerows([_cell(row.get(key)) for key in columns] for row in rows)
    write_atomic(path, text.getvalue())


def _cell(value: float | None) -> str:
    return "" if value is None else str(value) if isinstance(value, int) else f"{value:.6g}"


class Events:
    """TensorBoard's file. It only grows while a run goes on, so TensorBoard can follow it."""

    def __init__(self, path: Path) -> None:
        self._path, self._written = path, 0

    def write(self, rows: Sequence[Row], started: float) -> None:
        if find_spec("tensorboard") is None:  # it comes with an extra that only PPO needs
            return
        from tensorboard.compat.proto.event_pb2 import Event
        from tensorboard.summary.writer.record_writer import RecordWriter

        data = io.BytesIO()
        writer = RecordWriter(data)
        if not self._written:
            writer.write(Event(wall_time=started, file_version="brain.Event:2").SerializeToString())
        for row in rows[self._written :]:
            event = Event(wall_time=started + row["time/seconds"], step=row["steps"])
            for key in sorted(row.keys() - {"steps"}):
                event.summary.value.add(tag=key, simple_value=row[key])
            writer.write(event.SerializeToString())
        with open(self._path, "ab" if self._written else "wb") as file:
            file.write(data.getvalue())
        self._written = len(rows)


def curves_in(rows: Sequence[Row]) -> dict[str, Curve]:
    """By opponent."""
    curves: dict[str, Curve] = {}
    for row in rows:
        for key in (key for key in row if key.startswith(SCORE)):
            curves.setdefault(key.removeprefix(SCORE), {})[row["steps"]] = row[key]
    return curves


def write_curve(path: Path, rows: Sequence[Row], games: int) -> None:
    from matplotlib.figure import Figure

    if not (curves := curves_in(rows)):
        return
    figure = Figure(figsize=(7, 4), dpi=120)
    figure.subplots_adjust(0.1, 0.13, 0.97, 0.91)
    axes = figure.subplots()
    for opponent, curve in curves.items():
        label, won = "against " + opponent.replace("$", r"\$"), [100 * s for s in curve.values()]
        axes.plot(list(curve), won, marker="o", markersize=3, label=label)
    axes.set(xlabel="steps", ylabel="games won (%)", xlim=(0, None), ylim=(0, 100))
    axes.set_title(f"Learning curve, {games:,} games a point", loc="left")
    axes.grid(alpha=0.3)
    axes.legend(frameon=False, fontsize="small", loc="lower right")
    with open_atomic(path) as file:
        figure.savefig(file, format="png")
