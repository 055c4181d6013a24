"""Plays one or more contests to their end."""

from collections import deque
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager
from dataclasses import replace

from skipbo_agents.arena.book import Book, ForfeitError, Pairing
from skipbo_agents.arena.options import MOVE_TIME, Options
from skipbo_agents.arena.play.contest import Contest
from skipbo_agents.arena.play.entry import Entry, enter
from skipbo_agents.arena.play.executors import Executor, open_executor
from skipbo_agents.arena.play.task import Task
from skipbo_agents.arena.reports.evaluation import Evaluation
from skipbo_agents.arena.storage.settings import KnownAgent, Settings, hides_seed, write_settings
from skipbo_agents.execution.cluster import ClusterError
from skipbo_env import SkipBoError

__all__ = ["ForfeitError", "know", "load_errors", "run"]


def know(entries: Iterable[Entry], options: Options) -> dict[Entry, KnownAgent]:
    """Only a run that is saved needs to know its agents again."""
    return {e: KnownAgent(e) for e in dict.fromkeys(entries) if options.out is not None}


def run(
    pairings: Sequence[Pairing],
    options: Options,
    known: Mapping[Entry, KnownAgent] | None = None,
    series: Settings | None = None,
) -> list[Evaluation]:
    """`series` is the settings of the folder that holds the contests' folders, if they are new."""
    entries = list(dict.fromkeys(entry for pairing in pairings for entry in pairing.entries))
    known = know(entries, options) if known is None else known
    hidden = options.folder is None or not options.resume or hides_seed(options.folder)
    pairings = [replace(one, contest=replace(one.contest, hides_seed=hidden)) for one in pairings]
    with _executor(entries, options) as execute:
        together = _try_out(pairings, execute)
        warned: set[tuple[Entry, str]] = set()
        books = [Book(one, options, together[one.entries], warned) for one in pairings]
        for book in books:
            book.check_folder(known, execute)
        if series is not None and options.folder is not None:
            write_settings(options.folder, series | {"hides_seed": hidden})
        for book in books:
            book.open_folder()
        _play(books, execute, options)
    return [book.close() for book in books]


def load_errors(entries: Sequence[Entry], contest: Contest, options: Options) -> dict[Entry, str]:
    """Load each agent as a run would, and say what is wrong with those that fail."""
    errors, other = {}, enter("greedy")
    with _executor([*entries, other], options) as execute:
        for entry in entries:
            try:
                list(execute([Task(contest, (entry, other), range(0), MOVE_TIME)]))
            except ClusterError:
                raise
            except SkipBoError as error:
                errors[entry] = str(error)
    return errors


def _executor(entries: Sequence[Entry], options: Options) -> AbstractContextManager[Executor]:
    return open_executor(entries, options.workers, options.scheduler, options.move_time is not None)


def _try_out(pairings: Sequence[Pairing], execute: Executor) -> dict[tuple[Entry, ...], bool]:
    """Load every agent before anything is played, and learn who can play many games at once."""
    tasks = {p.entries: Task(p.contest, p.entries, range(0), MOVE_TIME) for p in pairings}
    return {key: chunk.together for key, chunk in zip(tasks, execute(tasks.values()), strict=True)}


def _play(books: Sequence[Book], execute: Executor, options: Options) -> None:
    done = sum(book.tally.games for book in books)
    sent: deque[Book] = deque()

    def tasks() -> Iterator[Task]:
        for book in books:
            for task in book.tasks():
                sent.append(book)
                yield task

    others = sum(book.pairing.contest.games for book in books[:-1])
    last = books[-1].tally  # only a lone contest can stop early
    report = options.progress or (lambda done, total: None)
    report(done, others + last.expected_games)
    for chunk in execute(tasks()):
        done += sent.popleft().add(chunk)
        report(done, others + last.expected_games)
        if last.may_stop:
            break
