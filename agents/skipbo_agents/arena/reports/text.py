"""Results in words and tables. Agents' names stay text in a terminal and in Markdown."""

import re
from collections import Counter
from collections.abc import Sequence
from typing import Any, NamedTuple

from rich.cells import cell_len

from skipbo_agents.arena.stats.intervals import Interval
from skipbo_env.files import printable

Table = Sequence[Sequence[str]]  # the header first
MAY_FLATTER = "so that score may overstate its strength against others"


class Section(NamedTuple):
    """A part of a report. A terminal shows no titles."""

    title: str
    table: Table = ()
    lines: Sequence[str] = ()


def plain(sections: Sequence[Section]) -> str:
    parts = []
    for _, table, lines in sections:
        parts += [_plain_table(table) if table else "", "\n".join(map(printable, lines))]
    return "\n\n".join(filter(None, parts))


def markdown(sections: Sequence[Section]) -> str:
    parts = []
    for title, table, lines in sections:
        parts += [title and f"## {_escaped(title)}", _markdown_table(table) if table else ""]
        parts += map(_escaped, lines)
    return "\n\n".join(filter(None, parts))


def usage(agents: Sequence[Any]) -> list[Section]:
    """What the agents' notes have counted, over all their results."""
    totals: dict[str, Counter[str]] = {}
    for agent in filter(lambda one: one.usage, agents):
        totals.setdefault(agent.name, Counter()).update(agent.usage)
    rows = [
        [
            name,
            *(f"{counts[key]:,}" for key in ("calls", "prompt_tokens", "reply_tokens")),
            percent(counts["bad_replies"] / max(counts["calls"], 1)),
        ]
        for name, counts in totals.items()
    ]
    header = ["Agent", "Calls", "Prompt tokens", "Reply tokens", "Bad replies"]
    return [Section("Calls to models", [header, *rows])] if rows else []


def percent(rate: float) -> str:
    return f"{100 * rate:.1f}%"


def marked(rate: float, trained_against: bool) -> str:
    return "*" * trained_against + percent(rate)


def span(interval: Interval | None, form: str = ".1f", scale: float = 100) -> str:
    if interval is None:
        return "-"
    return f"{interval[0] * scale:{form}} to {interval[1] * scale:{form}}"


def duration(seconds: float) -> str:
    for unit, size in (("s", 1.0), ("ms", 1e-3)):
        if seconds >= size:
            return f"{seconds / size:.1f} {unit}"
    return f"{seconds * 1e6:.1f} us"


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 'es' if noun.endswith('ch') else 's'}"


def _plain_table(table: Table) -> str:
    """Names are set to the left, and figures to the right."""
    rows = [[printable(cell) for cell in row] for row in table]
    widths = [max(map(cell_len, column)) for column in zip(*rows, strict=True)]

    def padded(place: int, cell: str) -> str:
        space = " " * (widths[place] - cell_len(cell))
        return cell + space if place == 0 or rows[0][place] == "Opponent" else space + cell

    return "\n".join("  ".join(padded(*pair) for pair in enumerate(row)).rstrip() for row in rows)


def _escaped(text: str) -> str:
    # As character references, which no renderer takes for markup, a link or a formula.
    risky = r"[\\`*_\[\]<>|&#!~$@]|:(?=\S*[/:])|(?<=www)\."
    return re.sub(risky, lambda sign: f"&#{ord(sign[0])};", printable(text))


def _markdown_table(table: Table) -> str:
    rule = ["--:" if place else ":--" for place in range(len(table[0]))]
    header, *rows = ([_escaped(cell) for cell in row] for row in table)
    return "\n".join(f"| {' | '.join(row)} |" for row in (header, rule, *rows))


def columns(name: str, result: Any, figure: str) -> dict[str, float]:
    """A figure and its interval, for a row. There are none of a result that wasn't measured."""
    if result is None:
        return {}
    low, high = result.ci95
    return {name: getattr(result, figure), f"{name}_low": low, f"{name}_high": high}
