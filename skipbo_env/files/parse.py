"""JSON and TOML, with errors that name the line."""

import json
import re
import tomllib
from collections.abc import Callable
from contextlib import suppress
from typing import Any

from skipbo_env.base.errors import FileError, shorten
from skipbo_env.files.text import MAX_TEXT, MEGABYTE, FilePath, naming, read_text
from skipbo_env.rules.lenient import AMBIGUOUS_NUMBER

_SPACED_KEY = re.compile(r"^[ \t]*([\w-]++(?: ++[\w-]++)++)(?=[ \t]*=)", re.MULTILINE)
_CASED_FLAG = re.compile(r"=[ \t]*+(true|false)(?=[ \t]*+(#|$))", re.MULTILINE | re.IGNORECASE)


def read_json(path: FilePath, limit: int = MAX_TEXT) -> Any:
    text = read_text(path, limit)
    with naming(path):
        try:
            return parse_json(text)
        except json.JSONDecodeError as error:
            rest = text[error.pos :].strip()
            place = shorten(rest, 30) if rest else "the end of the file"
            raise FileError(f"this is not valid JSON at {place}: {error}") from None


def parse_json(text: str) -> Any:
    """Bad syntax raises JSONDecodeError, since only the caller knows where the text stood."""
    return _parse(json.loads, text, object_pairs_hook=_without_repeats)


def read_toml(path: FilePath) -> dict[str, Any]:
    text = read_text(path, MEGABYTE)
    with naming(path):
        with suppress(tomllib.TOMLDecodeError):
            return dict(_parse(tomllib.loads, text))
        try:
            return dict(_parse(tomllib.loads, _respelled(text) + "\n"))
        except tomllib.TOMLDecodeError as error:
            raise FileError(
                f"this is not valid TOML: {str(error)[-120:]}; set each key once, as in "
                'players = 3 or deck = "two_decks"'
            ) from None


def _parse(loads: Callable[..., Any], text: str, **options: Any) -> Any:
    try:
        return loads(text, parse_float=_float, **options)
    except (FileError, json.JSONDecodeError, tomllib.TOMLDecodeError):
        raise
    except (RecursionError, ValueError):
        raise FileError("a value is far too deep or too long; is this the right file?") from None


def _respelled(text: str) -> str:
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
