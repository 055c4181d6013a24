"""What each entrant's programs print: in a file of its own, or else under its name."""

import hashlib
import re
import sys
from collections import Counter
from pathlib import Path

from skipbo_agents.programs.agent import with_name
from skipbo_env.files import printable

LOGS = "logs"
IN_A_FILE, IN_A_TERMINAL = 500_000, 20_000  # bytes


def log_of(name: str) -> str:
    """The place of an entrant's log in the results folder."""
    plain = re.sub(r"[^\w.-]+", "_", name)[-60:].lstrip(".")
    mark = "" if plain == name else "-" + hashlib.sha256(ascii(name).encode()).hexdigest()[:6]
    return f"{LOGS}/{plain}{mark}.log"


class Logs:
    def __init__(self, folder: Path | None) -> None:
        self._folder, self._shown = folder, Counter[str]()

    def add(self, name: str, text: str) -> None:
        if self._folder is None:
            room = IN_A_TERMINAL - self._shown[name]
            self._shown[name] += len(text)
            sys.stderr.write(with_name(name, _cut(text, room, "--out DIR keeps more")))
            return
        (self._folder / LOGS).mkdir(exist_ok=True)
        with open(self._folder / log_of(name), "ab") as log:
            room = IN_A_FILE - log.tell()
            lines = text[: max(room, 0) + 1].splitlines() if room > 0 else ()
            plain = "".join(printable(line.expandtabs()) + "\n" for line in lines)
            log.write(_cut(plain, room, "the log is full").encode())


def _cut(text: str, room: int, why: str) -> str:
    content = text.encode(errors="replace")
    if len(content) < room or room <= 0:
        return text if room > 0 else ""
    return content[:room].decode(errors="ignore") + f"\n[The rest is left out: {why}.]\n"
