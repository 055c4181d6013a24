"""A replay as one HTML page that needs nothing else. It is drawn by the table's own scripts."""

import base64
import hashlib
import json
import re
from collections.abc import Sequence
from importlib.resources import files
from itertools import pairwise
from string import Template
from typing import Any
from urllib.parse import quote

from skipbo_agents.pages.payloads import Payload, move_payload, scene_payload
from skipbo_env import Record
from skipbo_env.render.frames import Frame, frames_of
from skipbo_env.rules.words import describe_rules

_FOLDER = files("skipbo_agents.pages")
_STYLES = ("page.css", "cards.css", "table.css", "marks.css", "phones.css", "replay.css")
_SCRIPTS = ("dom.js", "cards.js", "motion.js", "table.js", "replay.js")  # each after its imports


def replay_page(
    record: Record, seat: int = 0, *, all_seeing: bool = False, first: int = 0, **coach: Any
) -> str:
    """It opens at `seat`, without the moves before `first`. `coach` has turns and mistakes."""
    rules, match = record.rules, record.match
    frames = (frame for frame in frames_of(record) if frame.played >= first)
    payloads = [_frame_payload(frame) for frame in frames]
    data = {
        "summary": describe_rules(rules, match),
        "seat": seat,
        "all_seeing": all_seeing,
        "tops_only": rules.visible_discards == "top",
        "frames": [payloads[0], *(_changes(old, new) for old, new in pairwise(payloads))],
        "turns": coach.get("turns", []),
        "mistakes": coach.get("mistakes", []),
    }
    style = _joined(_STYLES)
    script = re.sub(r"(?m)^import .*;\n", "", _joined(_SCRIPTS))
    template = (_FOLDER / "replay.html").read_text("utf-8")
    return Template(template).substitute(
        policy=(
            "default-src 'none'; img-src data:; "
            f"style-src {_fingerprint(style)}; script-src {_fingerprint(script)}"
        ),
        icon="data:image/svg+xml," + quote(_joined(["icon.svg"])),
        style=style,
        script=script,
        # With no "<" in it, no name or note can end the element that holds the data.
        data=json.dumps(data, separators=(",", ":")).replace("<", "\\u003c"),
    )


def _frame_payload(frame: Frame) -> Payload:
    move = None if frame.move is None else move_payload(frame.move, frame.game.rules)
    scene = scene_payload(frame.scene(None))
    when = {"played": frame.played, "round": frame.round or 1}
    return {**when, "move": move, "note": frame.note, "scene": scene}


def _changes(old: Any, new: Any) -> Any:
    """A dict of the keys or indices that differ, or else the new value."""
    if isinstance(old, list | tuple) and isinstance(new, list | tuple) and len(old) == len(new):
        old, new = dict(enumerate(old)), dict(enumerate(new))
    if not isinstance(old, dict) or not isinstance(new, dict):
        return new
    return {key: _changes(old[key], new[key]) for key in new if old[key] != new[key]}


def _joined(names: Sequence[str]) -> str:
    return "\n".join((_FOLDER / "static" / name).read_text("utf-8") for name in names)


def _fingerprint(text: str) -> str:
    return f"'sha256-{base64.b64encode(hashlib.sha256(text.encode()).digest()).decode()}'"
