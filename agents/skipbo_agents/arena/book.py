"""The books of one contest: its running totals, its rows and its folder."""

import json
import logging
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from skipbo_agents.arena.options import Options
from skipbo_agents.arena.play import spool
from skipbo_agents.arena.play.contest import JUDGE, Contest
from skipbo_agents.arena.play.entry import Entry
from skipbo_agents.arena.play.scoring import Chunk, row_type
from skipbo_agents.arena.play.task import Task
from skipbo_agents.arena.reports.evaluation import IN_WORDS, Evaluation, conclude, forfeiter
from skipbo_agents.arena.stats.tally import Tally
from skipbo_agents.arena.storage.folder import FILES, PROGRESS, RESULT, SPOOL, Folder
from skipbo_agents.arena.storage.formats import json_text
from skipbo_agents.arena.storage.game_rows import GameRows
from skipbo_agents.arena.storage.identity import KnownAgent
from skipbo_agents.arena.storage.saved_games import with_names
from skipbo_agents.arena.storage.settings import (
    Settings,
    cannot_resume,
    read_settings,
    write_settings,
)
from skipbo_agents.errors import AgentError
from skipbo_agents.execution import usable_cores
from skipbo_agents.notes import USAGE
from skipbo_env.files import printable, write_atomic
from skipbo_env.files.records import Record
from skipbo_env.render import render_text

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
    """Making it refuses a folder that holds other games, and writes nothing."""

    def __init__(
        self,
        task: Task,
        place: str,
        options: Options,
        known: Mapping[Entry, KnownAgent],
        warned: set[tuple[Entry, str]],
    ) -> None:
        contest = task.contest
        self.task, self._options, self._warned = task, options, warned
        self._known = [known[entry] for entry in task.entries]
        self._names = [entry.name for entry in task.entries]
        self.tally, self._game_rows = Tally(contest), GameRows(row_type(contest))
        self._spent = np.zeros((contest.agents, 1 + len(USAGE)))
        self._forfeits: dict[tuple[int, str], Record] = {}
        self.unproven: list[Entry] = []
        """The agents whose files don't vouch for their moves."""
        self.folder: Folder | None = None
        if options.folder is not None:
            self.folder = Folder(options.folder / place, contest, self._names)
            self._settings = settings_of(contest, options)
            self._saved = read_settings(self.folder.path, self._settings, options.resume, FILES)
            if not any((self.folder.path / name).exists() for name in (PROGRESS, SPOOL)):
                self._saved = None  # with no game played, an agent may still be corrected
            if self._saved is not None:
                self._check_agents(self.folder.path, self._saved.get("agents"))
                self.folder.read_progress()

    def _check_agents(self, path: Path, saved: Any) -> None:
        fitting = isinstance(saved, list) and all(isinstance(old, dict) for old in saved)
        if not fitting or len(saved) != len(self._known):
            raise cannot_resume(path, "it was played by other agents")
        for agent, old in zip(self._known, saved, strict=True):
            if difference := agent.difference(old):
                raise cannot_resume(path, difference)
            if agent.entry.is_program or not agent.is_the_same(old):
                self.unproven.append(agent.entry)

    def open_folder(self, hides_seed: bool) -> None:
        if self.folder is None:
            return
        self._settings["hides_seed"] = hides_seed
        self._save_settings(self.folder)
        for rows in self.folder.open():
            self._game_rows.add(self.tally.add(rows))
        self._spent += self.folder.spent
        for record in self.folder.forfeits():
            self._note_forfeit(with_names(record, self._names))

    def _save_settings(self, folder: Folder) -> None:
        """Again whenever an agent has a new name, or has read another of its files."""
        before = self._saved["agents"] if self._saved else [None] * len(self._known)
        agents = list(map(KnownAgent.to_dict, self._known, before))
        if agents != before:
            self._saved = {**self._settings, "agents": agents}
            write_settings(folder.path, self._saved)

    def tasks(self) -> Iterator[Task]:
        options, first, contest = self._options, self.tally.games, self.task.contest
        task = replace(self.task, concurrency=options.concurrency, records=options.records)
        if options.is_local and any(entry.is_program for entry in task.entries):
            task = replace(task, cores=usable_cores())
        chunks, finished = contest.chunks(task.together), {}
        if any(traits.games > 1 for traits in task.traits):
            if options.concurrency > 1:  # a task's last games leave the other tables empty
                size = 64 * options.concurrency * contest.rotations
                chunks = (
                    range(contest.games)[at : at + size] for at in range(0, contest.games, size)
                )
            if self.folder is not None and options.scheduler is None:
                task = replace(task, spool=self.folder.path / SPOOL)
                finished = spool.read(self.folder.path / SPOOL)
        for games in () if self.tally.is_done else chunks:
            if games := games[max(first - games.start, 0) :]:
                own = {game: finished[game] for game in games if game in finished}
                yield replace(task, games=games, finished=own)

    def add(self, chunk: Chunk) -> int:
        """Count and save a chunk. Return how many of its games counted."""
        if chunk.forfeits and self._options.debug:
            raise _stop_at(chunk.forfeits[0])
        first = self.tally.games
        rows, end = self.tally.add(chunk.rows), self.tally.games
        # Time is shared out by actions, should the run have stopped early, within the chunk.
        spent, actions = chunk.spent.copy(), int(rows["actions"].sum())
        spent[:, 0] *= actions / max(len(chunk.actions), 1)
        forfeits = [one for one in chunk.forfeits if one.notes["game"] < end]
        self._game_rows.add(rows)
        self._spent += spent
        for record in forfeits:
            self._note_forfeit(record)
        if self.folder is not None:
            for agent, news in zip(self._known, chunk.news, strict=True):
                agent.note_files(news.read - agent.loaded)
            self._save_settings(self.folder)
            records = {game: line for game, line in chunk.records.items() if game < end}
            counted = rows, chunk.actions[:actions], spent, forfeits, records
            self.folder.add(first, Chunk(chunk.book, *counted, chunk.news))
        return len(rows)

    def _note_forfeit(self, record: Record) -> None:
        agent, cause = forfeiter(self.task.contest, record), record.notes["cause"]
        self._forfeits.setdefault((agent, cause), record)
        if (key := (self.task.entries[agent], cause)) not in self._warned:
            self._warned.add(key)
            _log.warning("%s; it forfeits, and the run goes on", _in_words(record))

    def close(self) -> Evaluation:
        forfeits, past = [*self._forfeits.values()], [one.training for one in self._known]
        result = conclude(self.tally, self._names, self._spent, forfeits, self._game_rows, past)
        if self.folder is not None:
            write_atomic(self.folder.path / RESULT, json_text(result.to_dict()))
            (self.folder.path / SPOOL).unlink(missing_ok=True)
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
        **({} if contest.paired else {"paired": False}),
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
