"""Rewrites the table of options in rules.md from the code: `python docs/options_table.py`."""

import json
import re
from pathlib import Path

from skipbo_env.rules.options import OPTIONS

PAGE = Path(__file__).with_name("rules.md")
TABLE = re.compile(r"^\| Option \| Default .*\n(\|.*\n)+", re.MULTILINE)


def literal(value):
    return f"`{json.dumps(value) if isinstance(value, str) else value}`"


def row(name, option):
    values = "<br>".join(f"{literal(value)}: {words}" for value, words in option.choices.items())
    if not values:
        values = "{:,} to {:,}".format(*option.bounds) if option.bounds else "`True`, `False`"
    if option.by_seat:
        values = "A number for each seat"
    only = option.only.words if option.only else "in a match" * (option.part == "match")
    meaning = f"{option.help}. Only {only}" if only else option.help
    default = option.usual.words if option.usual else literal(option.default)
    return f"| `{name}` | {default} | {values} | {meaning} |\n"


def with_current_table(text):
    head = "| Option | Default | Values | Meaning |\n|---|---|---|---|\n"
    return TABLE.sub(lambda _: head + "".join(row(*each) for each in OPTIONS.items()), text)


if __name__ == "__main__":
    PAGE.write_text(with_current_table(PAGE.read_text("utf-8")), "utf-8", newline="\n")
