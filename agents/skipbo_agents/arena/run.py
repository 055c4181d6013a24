"""Loads the agents, and plays one or more contests to their end."""

import os
from collections.abc import Iterable, Sequence
from contextlib import ExitStack, closing
from dataclasses import replace
from typing import Any

from skipbo_agents.arena.book import Book, Pairing
from skipbo_agents.arena.options import Options
from skipbo_agents.arena.play import referee
from skipbo_agents.arena.play.contest import Contest
from skipbo_agents.arena.play.entry import Entry
from skipbo_agents.arena.play.executors import open_executor
from skipbo_agents.arena.play.scoring import News
from skipbo_agents.arena.play.task import Task, Traits
from skipbo_agents.arena.proof import check_replays
from skipbo_agents.arena.reports.evaluation import Evaluation
from skipbo_agents.arena.storage.identity import KnownAgent
from skipbo_agents.arena.storage.logs import LOGS, Logs
from skipbo_agents.arena.storage.settings import (
    SETTINGS,
    Settings,
    read_settings,
    saved_settings,
    write_settings,
)
from skipbo_agents.execution.lock import locked
from skipbo_agents.loading.spec import words_of
from skipbo_agents.protocols import is_async, is_batched, is_ours
from skipbo_env import Rules, SkipBoError


class Arena(ExitStack):
    """Within its block, it holds the results folder and the processes.

    `files` are what the caller will write in that folder. `task` has more of each task's settings.
    """

    def __init__(
        self, entries: Sequence[Entry], options: Options, files: Sequence[str] = (), **task: object
    ) -> None:
        super().__init__()
        self.options, self._logs = options, Logs(options.folder)
        self.known = {entry: KnownAgent(entry) for entry in entries}
        self._placed = {entry.token: _placed(entry, options) for entry in entries}
        self._programs = sum(entry.is_program for entry in self._placed.values())
        if options.launcher is not None and not self._programs:
            raise SkipBoError("--launcher starts programs, and none of these agents is one")
        launcher = () if options.launcher is None else words_of(options.launcher)
        self._task: dict[str, Any] = {"launcher": launcher, "move_time": options.move_time}
        self._task |= {"debug": options.debug, "stacks": options.debug, **task}
        self._traits: dict[tuple[Entry, Rules], Traits] = {}
        self._unlogged: list[tuple[Entry, News]] = []  # until the folder is known to be ours
        self._hides_seed = True
        with ExitStack() as opening:
            if (folder := options.folder) is not None:
                opening.enter_context(locked(folder))
                if not os.path.exists(folder / SETTINGS) or not options.resume:
                    read_settings(folder, {}, False, (*files, LOGS))
                saved = saved_settings(folder)
                self._hides_seed = not saved or bool(saved.get("hides_seed"))
            executor = open_executor(self._placed, options.workers, options.scheduler)
            self._execute = opening.enter_context(executor)
            self.push(opening.pop_all())

    def _new_task(self, contest: Contest, *entries: Entry) -> Task:
        if not self._hides_seed:  # such a folder's agents were loaded under its own seed
            contest = replace(contest, load_seed=contest.seed % 2**32)
        return Task(contest, entries, **self._task)

    def load(self, wanted: Iterable[tuple[Entry, Contest]]) -> dict[Entry, SkipBoError]:
        """Try each agent at its table before anything is played. Return what went wrong."""
        new = {(e, one.rules): one for e, one in wanted if (e, one.rules) not in self._traits}
        # A lone program will need a second process at once, and two start as fast as one.
        ahead = 2 if self._programs == 1 and self.options.is_local else 1
        tasks = (
            replace(self._new_task(one, entry), concurrency=min(ahead, one.per_deal))
            for (entry, _), one in new.items()
        )
        errors = {}
        for key, (found, news) in zip(new, self._execute(referee.try_out, tasks), strict=True):
            self._unlogged.append((key[0], news))
            self.known[key[0]].note_files(news.read)
            if isinstance(found, Traits):
                self._traits[key] = found
            else:
                errors[key[0]] = found
        return errors

    def play(self, pairings: Sequence[Pairing], series: Settings | None = None) -> list[Evaluation]:
        """`series` is the settings of the folder that holds the contests' folders."""
        options, warned = self.options, set[tuple[Entry, str]]()
        for error in self.load((e, one.contest) for one in pairings for e in one.entries).values():
            raise error
        if options.concurrency > 1 and all(one.games == 1 for one in self._traits.values()):
            raise SkipBoError(
                "--concurrency needs an agent that takes several games at once: one with "
                '`async def act`, or a program that replies to hello with "games"'
            )
        books = []
        for number, one in enumerate(pairings):
            traits = tuple(self._traits[entry, one.contest.rules] for entry in one.entries)
            task = replace(self._new_task(one.contest, *one.entries), traits=traits, book=number)
            books.append(Book(task, one.place, options, self.known, warned))
        if options.replay:
            check_replays(books, self._execute)
        if series is not None and options.folder is not None:
            write_settings(options.folder, series | {"hides_seed": self._hides_seed})
        for book in books:
            book.open_folder(self._hides_seed)
        while self._unlogged:
            self._log(*self._unlogged.pop(0))
        self._play(books)
        return [book.close() for book in books]

    def _log(self, entry: Entry, news: News) -> None:
        if self._placed[entry.token].is_program:
            self._logs.add(entry.name, news.printed)

    def _play(self, books: Sequence[Book]) -> None:
        done = sum(book.tally.games for book in books)
        others = sum(book.tally.contest.games for book in books[:-1])
        last = books[-1].tally  # only a lone contest can stop early
        report = self.options.progress or (lambda done, total: None)
        report(done, others + last.expected_games)
        tasks = (task for book in books for task in book.tasks())
        with closing(self._execute(referee.play, tasks)) as chunks:
            for chunk in chunks:
                for entry, news in zip(books[chunk.book].task.entries, chunk.news, strict=True):
                    self._log(entry, news)
                done += books[chunk.book].add(chunk)
                report(done, others + last.expected_games)
                if last.may_stop:
                    break


def _placed(entry: Entry, options: Options) -> Entry:
    """A live agent plays in its owner's process, unless an option needs it elsewhere."""
    if options.scheduler is not None:
        return entry.for_cluster()
    if options.workers > 1:
        return entry.sent_away()
    # Side by side, a plain agent's games would share its globals.
    crowded = options.concurrency > 1 and not (is_async(entry.live) or is_batched(entry.live))
    guarded = options.move_time is not None or options.launcher is not None
    return entry.sent_away() if (crowded or guarded) and not is_ours(entry.live) else entry
