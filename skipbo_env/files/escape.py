"""Keeps a user's text from being read as a command by what shows it."""

_FORMULA_STARTS = ("=", "+", "-", "@")


def printable(text: str) -> str:
    """The text on one line, with control characters spelled out, as in `\\x1b`."""
    return "".join(letter if letter.isprintable() else ascii(letter)[1:-1] for letter in text)


def csv_cell(text: str) -> str:
    """The text as a spreadsheet won't run it. Quoting is still the CSV writer's job."""
    text = printable(text)
    return f"'{text}" if text.lstrip().startswith(_FORMULA_STARTS) else text
