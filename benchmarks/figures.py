"""The measured figures, kept as data: one table in each file of `benchmarks/figures/`.

| Key | Holds |
|---|---|
| `command` | What measures the table again |
| `method` | How, in a few sentences. It is written by hand, and a new measurement keeps it |
| `machine` | Where it was measured. Absent if every machine gives the same table |
| `columns`, `rows` | A cell is text, a count, or a score in percent as `[score, low, high]` |

To add a table, let a script call `publish`, write the method into the new file, put
`<!-- figures: NAME -->` and `<!-- end -->` under a heading in docs/results.md, and run `render.py`.
"""

import argparse
import json
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

from skipbo_env.files import write_atomic

FOLDER = Path(__file__).with_name("figures")

Cell = str | int | list[float]


def read(name: str) -> dict[str, Any]:
    return json.loads((FOLDER / f"{name}.json").read_bytes())


def write(name: str, table: dict[str, Any]) -> None:
    """One row on each line, so that a new measurement is easy to review."""
    about = [f" {json.dumps(k)}: {json.dumps(v)},\n" for k, v in table.items() if k != "rows"]
    rows = ",\n".join(f"  {json.dumps(row)}" for row in table["rows"])
    write_atomic(FOLDER / f"{name}.json", f'{{\n{"".join(about)} "rows": [\n{rows}\n ]\n}}\n')


def score(estimate: Any) -> Cell:
    """The cell for anything with a `score` and a `ci95`."""
    return [round(100 * share, 1) for share in (estimate.score, *estimate.ci95)]


def in_words(cell: Cell) -> str:
    if isinstance(cell, list):
        return "{:.1f}% ({:.1f} to {:.1f})".format(*cell)
    return f"{cell:,}" if isinstance(cell, int) else cell


def markdown(columns: Sequence[str], rows: Iterable[Sequence[Cell]]) -> str:
    lines = [f"| {' | '.join(map(in_words, row))} |" for row in (columns, *rows)]
    return "\n".join([lines[0], "|---" * len(columns) + "|", *lines[1:]])


def command_line(about: str | None, tables: Iterable[str] = ()) -> argparse.ArgumentParser:
    """The arguments that the scripts share. With `tables`, the user picks one of them."""
    parser = argparse.ArgumentParser(
        description=about, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    if choices := list(tables):
        parser.add_argument("table", choices=choices)
    parser.add_argument("--trial", action="store_true", help="a very short run; stores nothing")
    return parser


def publish(
    name: str,
    command: str,
    columns: Sequence[str],
    rows: Iterable[Sequence[Cell]],
    *,
    trial: bool,
    timed: bool = False,
) -> None:
    """Print a table and, unless it is a trial, store it. `timed` also records the machine."""
    rows = list(rows)
    print(markdown(columns, rows))
    if not trial:
        method = read(name)["method"] if (FOLDER / f"{name}.json").exists() else ""
        about = {"command": f"python benchmarks/{command}", "method": method}
        where = {"machine": this_machine()} if timed else {}
        write(name, {**about, **where, "columns": columns, "rows": rows})
        print("\nStored. To update the manual: python benchmarks/render.py")


def this_machine() -> str:
    from skipbo_cli.speed.rows import machine

    return "{processor}, {cores} cores".format_map(machine())
