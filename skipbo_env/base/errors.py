"""The errors that a user's mistake raises. Each message names the cause and the way out."""

from collections.abc import Iterable
from difflib import get_close_matches


class SkipBoError(ValueError):
    """The base of all our errors. The command line prints these without a traceback."""


class RulesError(SkipBoError):
    """The rules can't be played."""


class PositionError(SkipBoError):
    """The position is malformed, or can't occur under its rules."""


class IllegalMoveError(SkipBoError):
    """The action is not legal now. The game is unchanged."""


class NotationError(IllegalMoveError):
    """The text is not a move."""


class FileError(SkipBoError):
    """The file can't be read or written, or is not in its format."""


class RecordError(SkipBoError):
    """The record is malformed, or does not replay."""


class CutShortWarning(UserWarning):
    """A record file ends in the middle of a game. The whole games before it were read."""


def shorten(value: object, limit: int = 60) -> str:
    """A repr that is safe to put in a message, whatever its size."""
    try:
        text = repr(value)
    except (ValueError, RecursionError):  # a huge integer, or deep nesting
        text = f"a very large {type(value).__name__}"
    return text if len(text) <= limit else text[: limit - 3] + "..."


def unknown(what: str, given: object, choices: Iterable[str]) -> str:
    """The message for a name that is none of `choices`."""
    names = list(choices)
    close = get_close_matches(given[:100].lower(), names, n=1) if isinstance(given, str) else []
    advice = f"did you mean {close[0]!r}?" if close else f"use one of: {', '.join(names)}"
    return f"unknown {what} {shorten(given)}; {advice}"
