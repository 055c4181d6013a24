"""The text of the JSON and CSV files."""

import csv
import io
import json
from collections.abc import Iterable


def csv_text(rows: Iterable[Iterable[object]]) -> str:
    """A user's text must have been through `csv_cell`."""
    text = io.StringIO()
    csv.writer(text).writerows(rows)
    return text.getvalue()


def json_text(values: object) -> str:
    return json.dumps(values, indent=2, allow_nan=False) + "\n"
