"""JSON and TOML, with limits, and with errors that show the line and the likely fix."""

import json
import re
import tomllib
from typing import Any

from skipbo_env.base.errors import FileError, shorten
from skipbo_env.files.text import MAX_TEXT, MEGABYTE, FilePath, naming, read_text
from skipbo_env.rules.lenient import AMBIGUOUS_NUMBER

MAX_DEPTH = 32
MAX_TOML = MEGABYTE
_MAX_DOTS = 200  # on a line. tomllib takes quadratic time over a dotted key
_TOO_DEEP = f"values are nested more than {MAX_DEPTH} deep; is this the right file?"
_TOO_LONG = "a number has thousands of digits; is this the right file?"
_UNFENCE = "remove the ``` lines"

_SPACED_KEY = re.compile(r"^[ \t]*([\w-]++(?: ++[\w-]++)++)(?=[ \t]*=)", re.MULTILINE)
_CASED_FLAG = re.compile(r"=[ \t]*+(true|false)(?=[ \t]*+(#|$))", re.MULTILINE | re.IGNORECASE)
_CURLY_QUOTES = re.compile("[\u2018\u2019\u201c\u201d\u201e]")


def read_json(path: FilePath, limit: int = MAX_TEXT) -> Any:
    text = read_text(path, limit)
    with naming(path):
        try:
            return parse_json(text)
        except json.JSONDecodeError as error:
            raise FileError(_json_fault(text, error)) from None


def parse_json(text: str) -> Any:
    """Bad syntax raises JSONDecodeError, since only the caller knows where the text stood."""
    try:
        value = json.loads(text, object_pairs_hook=_without_repeats, parse_float=_float)
    except RecursionError:
        raise FileError(_TOO_DEEP) from None
    except (FileError, json.JSONDecodeError):
        raise
    except ValueError:
        raise FileError(_TOO_LONG) from None
    check_depth(value)
    return value


def read_toml(path: FilePath) -> dict[str, Any]:
    text = read_text(path, MAX_TOML)
    with naming(path):
        if any(line.count(".") > _MAX_DOTS for line in text.split("\n")):
            raise FileError(_TOO_DEEP)
        try:
            table = _parse_toml(text)
        except tomllib.TOMLDecodeError:
            try:
                table = _parse_toml(_respell(text))
            except tomllib.TOMLDecodeError as error:
                raise FileError(_toml_fault(text, str(error))) from None
        check_depth(table)
        return table


def check_depth(value: Any) -> None:
    level = [value] if isinstance(value, dict | list) else []
    for _ in range(MAX_DEPTH):
        level = [
            child
            for parent in level
            for child in (parent.values() if isinstance(parent, dict) else parent)
            if type(child) is dict or type(child) is list
        ]
    if level:
        raise FileError(_TOO_DEEP)


def _parse_toml(text: str) -> dict[str, Any]:
    try:
        return tomllib.loads(text, parse_float=_float)
    except RecursionError:
        raise FileError(_TOO_DEEP) from None
    except (FileError, tomllib.TOMLDecodeError):
        raise
    except ValueError:
        raise FileError(_TOO_LONG) from None


def _respell(text: str) -> str:
    """Mend what can mean only one thing: `stock size = 30`, `True`, and no-break spaces."""
    text = _SPACED_KEY.sub(r'"\1"', text.replace("\xa0", " "))
    return _CASED_FLAG.sub(lambda found: found[0].lower(), text)


def _float(text: str) -> float:
    if AMBIGUOUS_NUMBER.fullmatch(text):
        whole = text.removesuffix(".000")
        raise FileError(f"{text} is ambiguous; write {whole} or {whole}000")
    return float(text)


def _without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    table: dict[str, Any] = {}
    for key, value in pairs:
        if key in table:
            raise FileError(f"the key {shorten(key)} is repeated; keep one")
        table[key] = value
    return table


def _json_fault(text: str, error: json.JSONDecodeError) -> str:
    if not text.strip():
        return "the file is empty"
    before, rest = text[: error.pos].rstrip(), text[error.pos :].strip()
    if not rest or (error.msg.startswith("Unterminated") and "\n" not in rest):
        return "the JSON ends too early; the file was cut short, or lacks a closing bracket"
    advice = "mend the JSON there"
    if (before.endswith(",") and rest[0] in "]}") or "trailing comma" in error.msg:
        advice = "remove the comma before the closing bracket"
    elif rest[0] == "'" or _CURLY_QUOTES.match(rest):
        advice = 'JSON takes only straight double quotes (")'
    elif rest.startswith("```"):
        advice = _UNFENCE
    elif rest[0] in "#/":
        advice = "JSON has no comments"
    elif rest.startswith(("True", "False", "None")):
        advice = "write true, false or null"
    elif error.msg == "Extra data":
        advice = "the file must hold one JSON value, and nothing after it"
    elif rest[0] == "_":
        advice = 'put a number with underscores in quotes, as in "1_000"'
    return f"line {error.lineno}, at {shorten(rest[:24])}: {error.msg.lower()}; {advice}"


def _toml_fault(text: str, message: str) -> str:
    lines = text.rstrip().split("\n")
    cause, _, place = message.rpartition(" (at ")
    found = re.match(r"line (\d+)", place)
    number = min(int(found[1]), len(lines)) if found else len(lines)
    line = lines[number - 1].strip()
    key, equals, value = (part.strip() for part in line.partition("="))
    if cause.startswith(("Cannot overwrite", "Cannot declare", "Duplicate")):
        return f"line {number}: {shorten(key)} is repeated; keep one"
    advice = "mend the TOML there"
    if _CURLY_QUOTES.search(line):
        advice = 'use straight quotes (")'
    elif line.startswith("```"):
        advice = _UNFENCE
    elif not equals and not line.startswith("["):
        advice = "write each option as key = value"
    elif "\\" in value:
        advice = "put text with backslashes in single quotes"
    elif value[:1].isalpha():
        advice = "put text in quotes"
    elif re.match(r"\d+[, ]\d", value):
        advice = "write numbers like 1000, 1_000 or 0.5"
    return f"line {number}, {shorten(line)}: {cause[:80].lower()}; {advice}"
