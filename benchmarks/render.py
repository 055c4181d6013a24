"""Write the stored figures into docs/results.md and the README.

python benchmarks/render.py
"""

import re
import textwrap
from pathlib import Path

from figures import Cell, markdown, read

from skipbo_env.files import write_atomic

ROOT = Path(__file__).parents[1]
PAGES = (ROOT / "README.md", ROOT / "docs" / "results.md")
PLACE = re.compile(r"(<!-- (figures|headline): (\w+) -->\n).*?(?=<!-- end -->)", re.DOTALL)

HEADLINE_AGENTS = {
    "planner": "A hand-written search",
    "ppo": "A network with no search",
    "champion": "Search with a learned value",
}
HEADLINE_SPEEDS = {
    "aec": ("PettingZoo's `env()`", "`planes`"),
    "batch": ("`BatchEnv`, 1,024 games on one thread", "`planes`"),
    "cards": ("The same", "`cards`"),
    "moves": ("The same", "`moves`"),
    "training": ("Training with the `quick` recipe", "`moves`"),
}


def section(name: str) -> str:
    table = read(name)
    method = table["method"] + (f" Measured on: {table['machine']}." if "machine" in table else "")
    lines = textwrap.fill(method, 105, break_long_words=False, break_on_hyphens=False)
    return f"{markdown(table['columns'], table['rows'])}\n\n{lines}\n`{table['command']}`"


def find(name: str, *start: str) -> dict[str, Cell]:
    """The row of a table that starts with these cells."""
    table = read(name)
    (row,) = (row for row in table["rows"] if tuple(row[: len(start)]) == start)
    return dict(zip(table["columns"], row, strict=True))


def headline_agents() -> str:
    rows = []
    for agent, idea in HEADLINE_AGENTS.items():
        row = find("ladder", f"`{agent}`", "`greedy`")
        rows.append([f"`{agent}`", idea, row["Score"], row["Games"]])
    return markdown(["Agent", "Idea", "Score against `greedy` (95% interval)", "Games"], rows)


def headline_speeds() -> str:
    rows = []
    for name, *_ in read("speeds")["rows"]:
        if name in HEADLINE_SPEEDS:
            row = find("speeds", name)
            peer = str(row["Beside"]).partition(":")[0]
            rows.append([*HEADLINE_SPEEDS[name], row["Measured"], f"{row['Ratio']} {peer}"])
    return markdown(["What", "Observation", "Speed", "Compared in the same run"], rows)


HEADLINES = {"agents": headline_agents, "speeds": headline_speeds}


def rendered(text: str) -> str:
    def filled(place: re.Match[str]) -> str:
        marker, kind, name = place.groups()
        return f"{marker}{section(name) if kind == 'figures' else HEADLINES[name]()}\n"

    return PLACE.sub(filled, text)


if __name__ == "__main__":
    for page in PAGES:
        write_atomic(page, rendered(page.read_text(encoding="utf-8")))
