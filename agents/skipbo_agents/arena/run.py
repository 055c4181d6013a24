"""Plays one or more contests to their end, and keeps the books of each."""

import json
import logging
import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from numbers import Real
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from skipbo_agents.arena.play.contest import Contest
from skipbo_agents.arena.play.entry import Entry
from skipbo_agents.arena.play.executors import Venue, open_venue
from skipbo_agents.arena.play.scoring import Chunk
from skipbo_agents.arena.play.task import Task
from skipbo_agents.arena.reports.evaluation import IN_WORDS, Evaluation, conclude, forfeiter
from skipbo_agents.arena.reports.text import json_text
from skipbo_agents.arena.stats.tally import Tally
from skipbo_agents.arena.storage.folder import RESULT, Folder, settle
from skipbo_agents.arena.storage.game_rows import Spool
from skipbo_agents.loading import AgentError
from skipbo_env import SkipBoError
from skipbo_env.checks import flag, whole_number
from skipbo_env.errors import shorten
from skipbo_env.files import FilePath, printable, write_atomic
from skipbo_env.files.text import as_path
from skipbo_env.records import Record
from skipbo_env.render import render_text

MOVE_TIME = 10.0  # seconds, in a worker process, unless another limit is given
MAX_WORKERS = 1024

Progress = Callable[[int, int], object]
_log = logging.getLogger("skipbo")


class ForfeitError(AgentError):
    """With `debug`, an agent did what would have forfeited a game. `record` reproduces it."""

    record: Record


@dataclass(frozen=True)
class Options:
    """How to run, as the arena's three functions all take it."""

    workers: int
    scheduler: str | None
    move_time: float | None
    debug: bool
    out: FilePath | None
    resume: bool
    records: bool
    progress: Progress | None

    def __post_init__(self) -> None:
        whole_number("workers", self.workers, 1, MAX_WORKERS)
        if self.scheduler is not None and self.workers > 1:
            raise SkipBoError("give workers or a scheduler, not both: a cluster has its own")
        limit = self.move_time
        if limit is not None and not (isinstance(limit, Real) and 0 < float(limit) < math.inf):
            raise SkipBoError(
                f"move_time must be a number of seconds above 0, not {shorten(limit)}"
            )
        for name in ("resume", "records"):
            if flag(name, getattr(self, name)) and self.out is None:
                raise SkipBoError(f"--{name} needs a folder; add --out DIR")

    @property
    def folder(self) -> Path | None:
        return None if self.out is None else as_path(self.out)


@dataclass(frozen=True)
class Pairing:
    contest: Contest
    entries: tuple[Entry, ...]
    place: str = ""  # its folder, within `out`


class Series(NamedTuple):
    """What several contests in one folder are part of, and the files that will sum them up."""

    settings: dict[str, Any]
    files: Sequence[str]


def run(
    pairings: Sequence[Pairing], options: Options, series: Series | None = None
) -> list[Evaluation]:
    entries = list(dict.fromkeys(entry for pairing in pairings for entry in pairing.entries))
    timed = options.move_time is not None
    with open_venue(entries, options.workers, options.scheduler, timed) as venue:
        together = _try_out(pairings, venue)
        hashes = {entry: entry.hash() for entry in entries if options.out is not None}
        if series is not None and options.folder is not None:
            agents = [{"name": entry.name, "hash": hashes[entry]} for entry in entries]
            settings = {**series.settings, "agents": agents}
            settle(options.folder, settings, options.resume, series.files)
        warned: set[tuple[Entry, str]] = set()
        books = [_Book(pairing, options, hashes, warned) for pairing in pairings]
        total = sum(pairing.contest.games for pairing in pairings)
        done = sum(book.tally.games for book in books)
        sent: list[_Book] = []

        def tasks() -> Iterator[Task]:
            for book in books:
                for task in book.tasks(together[book.pairing.entries]):
                    sent.append(book)
                    yield task

        report = options.progress or (lambda done, total: None)
        report(done, total)
        for chunk in venue(tasks()):
            done += sent.pop(0).add(chunk)
            report(done, total)
            if books[-1].tally.decision:  # only a lone contest has a sequential test
                break
    return [book.close() for book in books]


def _try_out(pairings: Sequence[Pairing], venue: Venue) -> dict[tuple[Entry, ...], bool]:
    """Load every agent before anything is played, and learn who can play many games at once."""
    tasks = {p.entries: Task(p.contest, p.entries, range(0), MOVE_TIME) for p in pairings}
    return {key: chunk.together for key, chunk in zip(tasks, venue(tasks.values()), strict=True)}


class _Book:
    def __init__(
        self,
        pairing: Pairing,
        options: Options,
        hashes: dict[Entry, str],
        warned: set[tuple[Entry, str]],
    ) -> None:
        contest = pairing.contest
        self.pairing, self.options, self._warned = pairing, options, warned
        self.names = [entry.name for entry in pairing.entries]
        self.tally, self.spool, self.seconds = Tally(contest), Spool(), np.zeros(contest.agents)
        self.forfeits: dict[tuple[int, str], Record] = {}
        self.folder = None
        if options.folder is not None:
            self.folder = Folder(options.folder / pairing.place, contest, self.names)
            for rows in self.folder.open(self._settings(hashes), options.resume):
                self.spool.add(self.tally.add(rows))
            self.seconds += self.folder.seconds
            for record in self.folder.forfeits():
                self._note_forfeit(record)

    def _settings(self, hashes: dict[Entry, str]) -> dict[str, Any]:
        contest = self.pairing.contest
        return {
            "kind": "evaluation",
            "agents": [{"name": e.name, "hash": hashes[e]} for e in self.pairing.entries],
            "rules": contest.rules.to_dict(),
            "match": contest.match,
            "games": contest.games,
            "seed": contest.seed,
            "deals": contest.stream,
            "sprt": contest.sprt and list(contest.sprt),
            "move_time": self.options.move_time and float(self.options.move_time),
            "records": self.options.records,
        }

    def tasks(self, together: bool) -> Iterator[Task]:
        pairing, options, first = self.pairing, self.options, self.tally.games
        limit = float(options.move_time or MOVE_TIME)
        for games in () if self.tally.is_done else pairing.contest.chunks(together):
            if games := games[max(first - games.start, 0) :]:
                yield Task(
                    pairing.contest, pairing.entries, games, limit, options.debug, options.records
                )

    def add(self, chunk: Chunk) -> int:
        """Count and save a chunk. Return how many of its games counted."""
        if chunk.forfeits and self.options.debug:
            raise _stop_at(chunk.forfeits[0])
        first = self.tally.games
        rows = self.tally.add(chunk.rows)
        forfeits = [one for one in chunk.forfeits if one.notes["game"] < self.tally.games]
        # Time is shared out by actions, should the sequential test have ended within the chunk.
        seconds = chunk.seconds * rows["actions"].sum() / max(chunk.rows["actions"].sum(), 1)
        self.spool.add(rows)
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
        result = conclude(
            self.tally, self.names, self.seconds, [*self.forfeits.values()], self.spool
        )
        if self.folder is not None:
            write_atomic(self.folder.path / RESULT, json_text(result.to_dict()))
        return result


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
