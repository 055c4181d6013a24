"""Files as people save them. Each error is a SkipBoError that names the file."""

from skipbo_env.files.escape import csv_cell, printable
from skipbo_env.files.games import read_position, read_rules, read_view
from skipbo_env.files.parse import read_json, read_toml
from skipbo_env.files.text import FilePath, naming, read_text
from skipbo_env.files.write import open_atomic, write_atomic

__all__ = [
    "FilePath",
    "csv_cell",
    "naming",
    "open_atomic",
    "printable",
    "read_json",
    "read_position",
    "read_rules",
    "read_text",
    "read_toml",
    "read_view",
    "write_atomic",
]
