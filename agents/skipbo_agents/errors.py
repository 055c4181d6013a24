"""The errors that agents raise, and any error in one line."""

import traceback
from pathlib import Path

from skipbo_env import SkipBoError

_PACKAGE = str(Path(__file__).parent)


class AgentError(SkipBoError):
    """The agent can't be found or made."""


class ServerError(SkipBoError):
    """What an agent depends on has failed. That stops the run, and costs the agent no game."""


def describe(error: BaseException) -> str:
    """An exception in one line, with the last place in the user's code that it passed."""
    lines = traceback.format_exception_only(error)
    text = " ".join(lines[-1 if isinstance(error, SyntaxError) else 0].split())[:500]
    places = [
        (frame.filename, frame.lineno)
        for frame in traceback.extract_tb(error.__traceback__)
        if not frame.filename.startswith((_PACKAGE, "<frozen"))
        and not {"skipbo_env", "site-packages", "importlib"} & set(Path(frame.filename).parts)
    ]
    if isinstance(error, SyntaxError) and error.filename:
        places.append((error.filename, error.lineno))
    return f"{text} ({Path(places[-1][0]).name}, line {places[-1][1]})" if places else text
