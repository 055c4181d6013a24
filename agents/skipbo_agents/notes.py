"""The notes that agents return with their moves."""

import json
from itertools import accumulate
from typing import Any

# What a note may count, under its key "usage". The results add these up for each agent.
USAGE = ("calls", "bad_replies", "prompt_tokens", "reply_tokens")
MOST = 200_000  # characters of one note
MOST_IN_A_GAME = 2_000_000  # for one seat, so that six stay within the limit of a record
_DEPTH = 20


def plain(note: Any) -> Any:
    """The note as a record can hold it, or else as text."""
    try:
        text = json.dumps(note, default=_simpler, allow_nan=False)
    except (TypeError, ValueError, RecursionError):
        return f"{note!s:.{MOST // 12}}" if not isinstance(note, int) else "a huge number"
    steps = (1 if sign in "[{" else -1 for sign in text[:MOST] if sign in "[]{}")
    if len(text) > MOST or (
        not isinstance(note, str) and max(accumulate(steps), default=0) > _DEPTH
    ):
        usage = dict(zip(USAGE, usage_in(note), strict=True))
        start = text[: MOST // 3]
        return {"start": start, "usage": usage} if any(usage.values()) else start
    return json.loads(text)


def _simpler(value: Any) -> Any:
    return value.tolist() if hasattr(value, "tolist") else str(value)


def usage_in(note: Any) -> list[int]:
    usage = note.get("usage") if isinstance(note, dict) else None
    counts = (usage.get(name) if isinstance(usage, dict) else 0 for name in USAGE)
    return [count if type(count) is int and 0 <= count < 2**32 else 0 for count in counts]
