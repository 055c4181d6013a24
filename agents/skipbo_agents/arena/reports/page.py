"""`report.html`: a result to publish, with some replays. It opens from its folder."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from html import escape
from itertools import islice, zip_longest
from pathlib import Path
from urllib.parse import quote

from skipbo_agents.arena.reports.evaluation import Evaluation, forfeiter
from skipbo_agents.arena.reports.text import Section, Table
from skipbo_agents.arena.storage.logs import log_of
from skipbo_agents.arena.storage.saved_games import saved_game
from skipbo_agents.pages.replay import replay_page
from skipbo_env import RecordError
from skipbo_env.files import printable, write_atomic

REPORT, REPLAYS = FILES = "report.html", "replays"
SHOWN = 3  # replays of each entrant's losses, and as many of its forfeits
_SEARCHED, _LONGEST = 2000, 3000  # games of a pairing, and actions of a replay
_HEAD = """<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy"
  content="default-src 'none'; style-src 'unsafe-inline'; img-src data:">
<link rel="icon" href="data:,">
<title>Skip-Bo results</title>
<style>
  :root { color-scheme: light dark; font: 16px/1.5 system-ui, sans-serif }
  body { max-width: 60rem; margin: 2rem auto; padding: 0 1rem }
  h2, h3, p, li { overflow-wrap: anywhere }
  div { overflow-x: auto }
  table { border-collapse: collapse; font-variant-numeric: tabular-nums }
  th, td { padding: .2rem .6rem; text-align: right; white-space: nowrap }
  tr { border-bottom: 1px solid #8885 }
  tr > :first-child { text-align: left }
</style>
<h1>Skip-Bo results</h1>"""

Game = tuple[str, int, str]  # its pairing's folder, its number, and what happened


def write(folder: Path, sections: Sequence[Section], played: Mapping[str, Evaluation]) -> None:
    """`played` is by each pairing's place in the folder."""
    forfeits, losses = defaultdict[str, list[Game]](list), defaultdict[str, list[list[Game]]](list)
    for place, result in played.items():
        for record, words in zip(result.forfeit_records, result.forfeits_in_words(), strict=True):
            agent = forfeiter(result.contest, record)
            game = place, record.notes["game"], f"Against {_rivals(result, agent)}: {words}"
            forfeits[result.agents[agent].name].append(game)
        for agent, own in enumerate(result.agents):
            losses[own.name].append(list(islice(_losses(place, result, agent), SHOWN)))
    parts = [_HEAD, *(html for section in sections for html in _section(*section))]
    parts.append("<h2>Entrants</h2>")
    for name in sorted(losses):
        parts.append(f"<h3>{_text(name)}</h3>")
        if (folder / log_of(name)).exists():
            parts.append(f'<p><a href="{quote(log_of(name))}">What it printed</a></p>')
        lost = [game for turn in zip_longest(*losses[name]) for game in turn if game][:SHOWN]
        items = [
            _text(game[2]) + (_replay(folder, name, *game[:2]) if rank < SHOWN else "")
            for games in (forfeits[name], lost)
            for rank, game in enumerate(games)
        ]
        parts += ["<ul>", *(f"<li>{item}</li>" for item in items or ["No loss to show."]), "</ul>"]
    write_atomic(folder / REPORT, "\n".join(parts) + "\n")


def _losses(place: str, result: Evaluation, agent: int) -> Iterator[Game]:
    for row in islice(result.rows(), _SEARCHED if result.agents[agent].losses else 0):
        if row[f"score_{agent}"] == 0 and row["forfeit_seat"] is None:
            yield place, row["game"], f"Lost game {row['game']} to {_rivals(result, agent)}."


def _rivals(result: Evaluation, agent: int) -> str:
    return " and ".join(one.name for at, one in enumerate(result.agents) if at != agent)


def _replay(folder: Path, name: str, place: str, game: int) -> str:
    """Write the page, and return a link to it. It holds pictures of the table, and no seed."""
    with suppress(RecordError):  # its moves were not kept
        record = saved_game(folder / place, game)
        seat, first = list(record.players).index(name), max(len(record.actions) - _LONGEST, 0)
        record = replace(record, notes={"moves": record.notes.get("moves", {})})
        file = f"{REPLAYS}/{'-'.join([*Path(place).parts[1:], f'game-{game}-seat-{seat}'])}.html"
        write_atomic(folder / file, replay_page(record, seat, first=first))
        return f' <a href="{file}">Replay</a>'
    return ""


def _section(title: str, table: Table, lines: Sequence[str]) -> Iterator[str]:
    if title:
        yield f"<h2>{_text(title)}</h2>"
    if table:
        yield "<div><table>"
        for number, row in enumerate(table):
            tag = "td" if number else "th"
            yield f"<tr>{''.join(f'<{tag}>{_text(cell)}</{tag}>' for cell in row)}</tr>"
        yield "</table></div>"
    yield from (f"<p>{_text(line)}</p>" for line in lines)


def _text(text: str) -> str:
    return escape(printable(text))
