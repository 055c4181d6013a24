"""The text of the JSON and CSV files."""

import csv
import io
import json
from collections.abc import Iterable, Mapping

from skipbo_env.files import csv_cell


def csv_text(rows: Iterable[Iterable[object]]) -> str:
    """A user's text must have been through `csv_cell`."""
    text = io.StringIO()
    csv.writer(text).writerows(rows)
    return text.getvalue()


def table_text(rows: Iterable[Mapping[str, object]]) -> str:
    """A CSV with the rows' keys as its header."""
    rows = list(rows)
    cells = ([csv_cell(v) if isinstance(v, str) else v for v in row.values()] for row in rows)
    return csv_text([rows[0], *cells])


def json_text(values: object) -> str:
    return json.dumps(values, indent=2, allow_nan=False) + "\n"
