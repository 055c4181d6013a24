"""The books of one contest: its running totals, its rows and its folder."""

import json
import logging
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace

import numpy as np

from skipbo_agents.arena.options import Options
from skipbo_agents.arena.play.contest import JUDGE, Contest
from skipbo_agents.arena.play.entry import Entry
from skipbo_agents.arena.play.executors import Executor
from skipbo_agents.arena.play.scoring import Chunk, row_type
from skipbo_agents.arena.play.task import Task
from skipbo_agents.arena.reports.evaluation import IN_WORDS, Evaluation, conclude, forfeiter
from skipbo_agents.arena.stats.tally import Tally
from skipbo_agents.arena.storage.folder import FILES, RESULT, Folder
from skipbo_agents.arena.storage.formats import json_text
from skipbo_agents.arena.storage.game_rows import GameRows
from skipbo_agents.arena.storage.names import with_names
from skipbo_agents.arena.storage.settings import (
    KnownAgent,
    Settings,
    cannot_resume,
    check_agents,
    read_settings,
    write_settings,
)
from skipbo_agents.arena.trained_against import trained_against
from skipbo_agents.errors import AgentError
from skipbo_env.files import printable, write_atomic
from skipbo_env.files.records import Record
from skipbo_env.render import render_text

PROOF_GAMES = 64  # played again, for an agent whose saved hash can't be checked
_log = logging.getLogger("skipbo")


class ForfeitError(AgentError):
    """With `debug`, an agent did what would have forfeited a game. `record` reproduces it."""

    record: Record


@dataclass(frozen=True)
class Pairing:
    contest: Contest
    entries: tuple[Entry, ...]
    place: str = ""  # its folder, within `out`


class Book:
    def __init__(
        self, pairing: Pairing, options: Options, together: bool, warned: set[tuple[Entry, str]]
    ) -> None:
        """`together` says whether the agents can play many games at once."""
        contest = pairing.contest
        self.pairing, self.options = pairing, options
        self._together, self._warned = together, warned
        self.names = [entry.name for entry in pairing.entries]
        self.tally, self.game_rows = Tally(contest), GameRows(row_type(contest))
        self.seconds = np.zeros(contest.agents)
        self.forfeits: dict[tuple[int, str], Record] = {}
        self._new_settings: Settings | None = None
        self.folder = None
        if options.folder is not None:
            self.folder = Folder(options.folder / pairing.place, contest, self.names)

    def check_folder(self, known: Mapping[Entry, KnownAgent], execute: Executor) -> None:
        """Refuse a folder that holds other games. Nothing is written."""
        if self.folder is None:
            return
        path, settings = self.folder.path, settings_of(self.pairing.contest, self.options)
        agents = [known[entry] for entry in self.pairing.entries]
        saved = read_settings(path, settings, self.options.resume, FILES)
        if saved is None:
            settings["hides_seed"] = self.pairing.contest.hides_seed
            self._new_settings = {**settings, "agents": [agent.to_dict() for agent in agents]}
            return
        unsure = check_agents(path, saved, agents)
        self.folder.read_progress()
        if unsure and not self._plays_as_saved(self.folder, execute):
            names = " or ".join(agent.name for agent in unsure)
            raise cannot_resume(path, f"the agent {names} has changed since its games were played")
        renamed = list(map(KnownAgent.renamed, agents, saved["agents"]))
        if renamed != saved["agents"]:
            self._new_settings = {**saved, "agents": renamed}

    def _plays_as_saved(self, folder: Folder, execute: Executor) -> bool:
        for saved in folder.saved_rows():
            wanted = min(len(saved), PROOF_GAMES)
            tasks = []
            for games in self.pairing.contest.chunks(self._together):
                if games.start >= wanted:
                    break
                tasks.append(replace(self._task(games), debug=False, records=False, stacks=False))
            again = np.concatenate([chunk.rows for chunk in execute(tasks)])
            return bool(again[:wanted].tobytes() == saved[:wanted].tobytes())
        return True

    def open_folder(self) -> None:
        if self.folder is None:
            return
        if self._new_settings is not None:
            write_settings(self.folder.path, self._new_settings)
        for rows in self.folder.open():
            self.game_rows.add(self.tally.add(rows))
        self.seconds += self.folder.seconds
        for record in self.folder.forfeits():
            self._note_forfeit(with_names(record, self.names))

    def tasks(self) -> Iterator[Task]:
        first = self.tally.games
        for games in () if self.tally.is_done else self.pairing.contest.chunks(self._together):
            if games := games[max(first - games.start, 0) :]:
                yield self._task(games)

    def _task(self, games: range) -> Task:
        pairing, options = self.pairing, self.options
        how = options.limit, options.debug, options.records, options.debug and options.stacks
        return Task(pairing.contest, pairing.entries, games, *how)

    def add(self, chunk: Chunk) -> int:
        """Count and save a chunk. Return how many of its games counted."""
        if chunk.forfeits and self.options.debug:
            raise _stop_at(chunk.forfeits[0])
        first = self.tally.games
        rows = self.tally.add(chunk.rows)
        forfeits = [one for one in chunk.forfeits if one.notes["game"] < self.tally.games]
        # Time is shared out by actions, should the run have stopped early, within the chunk.
        seconds = chunk.seconds * rows["actions"].sum() / max(chunk.rows["actions"].sum(), 1)
        self.game_rows.add(rows)
        self.seconds += seconds
        for record in forfeits:
            self._note_forfeit(record)
        if self.folder is not None:
            counted = Chunk(rows, seconds, forfeits, chunk.records[: len(rows)], chunk.together)
            self.folder.add(first, counted)
        return len(rows)

    def _note_forfeit(self, record: Record) -> None:
        agent, cause = forfeiter(self.pairing.contest, record), record.notes["cause"]
        self.forfeits.setdefault((agent, cause), record)
        if (key := (self.pairing.entries[agent], cause)) not in self._warned:
            self._warned.add(key)
            _log.warning("%s; it forfeits, and the run goes on", _in_words(record))

    def close(self) -> Evaluation:
        forfeits, met = [*self.forfeits.values()], trained_against(self.pairing.entries)
        result = conclude(self.tally, self.names, self.seconds, forfeits, self.game_rows, met)
        if self.folder is not None:
            write_atomic(self.folder.path / RESULT, json_text(result.to_dict()))
        return result


def settings_of(contest: Contest, options: Options) -> Settings:
    """What a contest's folder keeps, besides its agents."""
    return {
        "kind": "evaluation",
        "rules": contest.rules.to_dict(),
        "match": contest.match,
        "games": contest.games,
        "seed": contest.seed,
        "deals": contest.stream,
        "sprt": contest.sprt and list(contest.sprt),
        "move_time": options.move_time and float(options.move_time),
        "records": options.records,
        **({"luck": JUDGE} if contest.luck else {}),
        **({"precision": contest.precision} if contest.precision else {}),
    }


def _in_words(record: Record) -> str:
    notes, name = record.notes, record.players[record.forfeit or 0]
    return printable(
        f"{name} {IN_WORDS[notes['cause']]} in game {notes['game']}: {notes['detail']}"
    )


def _stop_at(record: Record) -> ForfeitError:
    game = replace(record, forfeit=None).replay()
    seat = record.forfeit or 0
    parts = [
        _in_words(record),
        record.notes["traceback"].rstrip(),
        f"What seat {seat} saw, after {len(record.actions)} actions:",
        render_text(game.view(seat), record.players),
        f"The position:\n{json.dumps(game.to_dict())}",
    ]
    error = ForfeitError("\n\n".join(filter(None, parts)))
    error.record = record
    return error
