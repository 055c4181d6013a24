"""A replay as one HTML page that needs nothing else. It is drawn by the table's own scripts."""

import base64
import hashlib
import json
import re
from collections.abc import Sequence
from importlib.resources import files
from itertools import pairwise
from string import Template
from typing import TYPE_CHECKING, Any
from urllib.parse import quote

from skipbo_cli.web.payloads import (
    Payload,
    mistake_payload,
    move_payload,
    scene_payload,
    turn_payload,
)
from skipbo_env.render.frames import Frame
from skipbo_env.rules.words import describe_rules

if TYPE_CHECKING:
    from skipbo_agents.coach import TurnAnalysis

STATIC = files("skipbo_cli.web") / "static"
_STYLES = ("page.css", "cards.css", "table.css", "marks.css", "phones.css", "replay.css")
_SCRIPTS = ("dom.js", "cards.js", "motion.js", "table.js", "replay.js")  # each after its imports


def replay_page(
    frames: Sequence[Frame], seat: int, all_seeing: bool, turns: Sequence["TurnAnalysis"]
) -> str:
    rules, match = frames[0].game.rules, frames[0].round is not None
    turns = [turn for turn in turns if turn.first_action >= frames[0].played]
    payloads = [_frame_payload(frame) for frame in frames]
    data = {
        "summary": describe_rules(rules, match),
        "seat": seat,
        "all_seeing": all_seeing,
        "tops_only": rules.visible_discards == "top",
        "frames": [payloads[0], *(_changes(old, new) for old, new in pairwise(payloads))],
        "turns": [turn_payload(turn) for turn in turns],
        "mistakes": [mistake_payload(turn, rules, match) for turn in turns if turn.mistake],
    }
    style = _joined(_STYLES)
    script = re.sub(r"(?m)^import .*;\n", "", _joined(_SCRIPTS))
    template = (files("skipbo_cli.web") / "replay.html").read_text("utf-8")
    return Template(template).substitute(
        policy=(
            "default-src 'none'; img-src data:; "
            f"style-src {_fingerprint(style)}; script-src {_fingerprint(script)}"
        ),
        icon="data:image/svg+xml," + quote(_joined(["icon.svg"])),
        style=style,
        script=script,
        # With no "<" in it, no name can end the element that holds the data.
        data=json.dumps(data, separators=(",", ":")).replace("<", "\\u003c"),
    )


def _frame_payload(frame: Frame) -> Payload:
    move = None if frame.move is None else move_payload(frame.move, frame.game.rules)
    return {"played": frame.played, "move": move, "scene": scene_payload(frame.scene(None))}


def _changes(old: Any, new: Any) -> Any:
    """A dict of the keys or indices that differ, or else the new value."""
    if isinstance(old, list | tuple) and isinstance(new, list | tuple) and len(old) == len(new):
        old, new = dict(enumerate(old)), dict(enumerate(new))
    if not isinstance(old, dict) or not isinstance(new, dict):
        return new
    return {key: _changes(old[key], new[key]) for key in new if old[key] != new[key]}


def _joined(names: Sequence[str]) -> str:
    return "\n".join((STATIC / name).read_text("utf-8") for name in names)


def _fingerprint(text: str) -> str:
    return f"'sha256-{base64.b64encode(hashlib.sha256(text.encode()).digest()).decode()}'"
