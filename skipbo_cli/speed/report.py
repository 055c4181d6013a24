"""The measured rows as text, which is also a Markdown table."""

from collections.abc import Sequence
from typing import Any

_HEADINGS = ("Row", "What", "Measured", "Beside", "Ratio", "Target")


def write_report(machine: dict[str, Any], rows: Sequence[dict[str, Any]]) -> str:
    versions = ", ".join(f"{name} {number}" for name, number in machine["versions"].items())
    cores = f"{machine['cores']} core{'s' * (machine['cores'] != 1)}"
    about = f"{machine['processor']}, {cores}, {machine['system']}; {versions}"
    table = [_HEADINGS, *map(_cells, rows)]
    widths = [max(map(len, column)) for column in zip(*table, strict=True)]
    table.insert(1, tuple("-" * width for width in widths))
    lines = ["| " + " | ".join(map(str.ljust, cells, widths)) + " |" for cells in table]
    notes = [f"{row['name']}: {row['note']}" for row in rows if row["note"]]
    return "\n\n".join([about, "\n".join(lines), *notes])


def _cells(row: dict[str, Any]) -> tuple[str, ...]:
    measured = "not measured" if row["value"] is None else f"{_figure(row['value'])} {row['unit']}"
    beside = ratio = target = ""
    if row["ratio"] is not None:
        beside, ratio = f"{row['peer']}: {_figure(row['peer_value'])}", f"{_figure(row['ratio'])}x"
    for key, sign in (("at_least", ">="), ("at_most", "<=")):
        if row[key] is not None:
            target = f"{sign} {row[key]:g}" + ("x" if row["peer"] else f" {row['unit']}")
    verdict = {True: ": met", False: ": MISSED", None: ""}[row["met"]]
    return row["name"], row["title"], measured, beside, ratio, target + verdict


def _figure(value: float) -> str:
    """Three significant digits, since timings don't repeat any better."""
    return f"{float(f'{value:.3g}'):,.0f}" if value >= 99.95 else f"{value:#.3g}"
