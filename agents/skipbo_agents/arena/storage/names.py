"""A saved record has the names of its day. An agent may have been renamed since."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from skipbo_agents.arena.play.contest import Contest
from skipbo_agents.arena.storage.folder import RECORDS
from skipbo_agents.arena.storage.settings import SETTINGS
from skipbo_env.files import read_json
from skipbo_env.files.records import Record, read_records

_EDITED = (LookupError, TypeError, ValueError, OSError)  # or not the arena's file at all


def with_names(record: Record, names: Sequence[str]) -> Record:
    """`names` are in the order in which the contest has its agents."""
    game, contest = record.notes["game"], Contest(record.rules, len(names), 1, 0, "")
    players = tuple(names[agent] for agent in contest.seating(range(game, game + 1))[0])
    return record if players == record.players else replace(record, players=players)


def read_with_names(file: Path) -> Iterator[Record]:
    """Any file's records. Those of a results folder get the names that its agents have now."""
    names = _names_in(file.resolve().parent) if file.name == RECORDS else []
    for record in read_records(file):
        with suppress(*_EDITED):
            record = with_names(record, names) if names else record
        yield record


def _names_in(folder: Path) -> list[str]:
    # A tournament's roster comes first, since no run opens the pairings of a broken entrant.
    with suppress(*_EDITED):
        if folder.parent.name == "pairings":
            roster = read_json(folder.parents[1] / SETTINGS)
            meeting = roster["meetings"][int(folder.name) - 1]
            return [roster["agents"][place]["name"] for place in meeting]
    with suppress(*_EDITED):
        return [agent["name"] for agent in read_json(folder / SETTINGS)["agents"]]
    return []
