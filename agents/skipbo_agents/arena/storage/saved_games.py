"""The records of a results folder's games, under the names that its agents have now."""

import json
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import islice
from pathlib import Path

from skipbo_agents.arena.play.contest import Contest
from skipbo_agents.arena.play.scoring import record_of
from skipbo_agents.arena.storage.folder import FORFEITS, RECORDS, Folder
from skipbo_agents.arena.storage.settings import SETTINGS, saved_settings
from skipbo_env import RecordError, Rules
from skipbo_env.files import read_json
from skipbo_env.files.records import Record, read_records

_EDITED = (LookupError, TypeError, ValueError, OSError)  # or not the arena's file at all


def saved_game(path: Path, game: int) -> Record:
    """The game that the folder's `games.csv` has under this number."""
    settings, names = saved_settings(path), _names_in(path.resolve())
    if settings.get("kind") != "evaluation":
        inner = next(path.rglob("games.csv"), None)
        example = f"such as {inner.parent}" if inner else "as skipbo eval --out makes"
        raise RecordError(f"{path} has no games.csv; give a folder that has, {example}")
    for file in filter(Path.exists, (path / FORFEITS, path / RECORDS)):  # these have notes too
        with open(file, "rb") as lines, suppress(*_EDITED):
            for line in lines:  # reading a Record would replay every game on the way
                if (number := json.loads(line)["notes"]["game"]) == game:
                    return with_names(Record.from_json(line.decode()), names)
                if number > game:
                    break
    rules, luck = Rules.from_dict(settings["rules"]), "luck" in settings
    folder = Folder(path, Contest(rules, len(names), 1, 0, "", settings["match"], luck=luck), names)
    folder.read_progress()
    row, actions = next(islice(folder.saved_games(), game, None), (None, None))
    if actions is None:
        why = "has no game" if row is None else "did not keep the moves of game"
        raise RecordError(f"{path} {why} {game}; choose another of its games.csv")
    return record_of(folder.contest, names, game, row, actions)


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
