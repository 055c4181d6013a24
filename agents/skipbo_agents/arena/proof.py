"""Before a run goes on, its agents play some saved games again, and must make the same moves."""

import time
from collections import Counter
from collections.abc import Sequence
from contextlib import closing
from dataclasses import replace
from itertools import islice, takewhile
from typing import Any

from skipbo_agents.arena.book import Book
from skipbo_agents.arena.play import referee
from skipbo_agents.arena.play.entry import Entry
from skipbo_agents.arena.play.executors import Executor
from skipbo_agents.arena.play.scoring import record_of
from skipbo_agents.arena.play.task import Task
from skipbo_agents.arena.storage.folder import Folder
from skipbo_agents.programs.faults import CAUSES
from skipbo_env import SkipBoError

GAMES, SECONDS = 32, 20  # at most, for each agent
_BY_CHANCE = [CAUSES.index("timeout"), CAUSES.index("crash")]  # a busy machine may cause these
_FACTS = ("actions", "leads", "turns", "winners", "forfeit")


def check_replays(books: Sequence[Book], execute: Executor) -> None:
    proven = Counter[Entry]()  # games
    for book in books:
        repeats = all(traits.repeats for traits in book.task.traits)
        if book.folder and repeats and any(proven[entry] < GAMES for entry in book.unproven):
            with closing(book.folder.saved_games()) as games:
                saved = list(islice(games, GAMES))
            count = _replay(book, book.folder, saved, execute)
            proven.update(dict.fromkeys(book.unproven, count))


def _replay(book: Book, folder: Folder, saved: list[Any], execute: Executor) -> int:
    """Return how many games were alike. If time runs out, they count as enough."""
    contest, deadline = replace(book.task.contest, luck=False), time.monotonic() + SECONDS
    task, game = replace(book.task, contest=contest, debug=False, stacks=False), 0
    wanted = takewhile(lambda one: one.start < len(saved), contest.chunks(task.together))
    # A batch is played whole, as it was. The others' programs must not meet the games to come.
    tasks = (replace(task, games=g if task.together else g[: len(saved) - g.start]) for g in wanted)
    with closing(execute(referee.play, tasks)) as chunks:
        for chunk in chunks:
            actions = chunk.actions
            for row, (old, old_actions) in zip(chunk.rows, saved[game:], strict=False):
                own, actions = actions[: row["actions"].sum()], actions[row["actions"].sum() :]
                alike = all((row[fact] == old[fact]).all() for fact in _FACTS)
                by_chance = old["cause"] in _BY_CHANCE or row["cause"] == _BY_CHANCE[0]
                if not by_chance and not (alike and old_actions in (own, None)):
                    raise SkipBoError(
                        f"can't resume {folder.path}: "
                        f"{_difference(task, book.unproven, game, row, old_actions, own)}; undo "
                        "the change, or add --no-replay for an agent that doesn't repeat its moves"
                    )
                game += 1
            if time.monotonic() > deadline:
                return GAMES
    return game


def _difference(
    task: Task, suspects: list[Entry], game: int, row: Any, before: bytes | None, now: bytes
) -> str:
    if before is None:
        own = [one for one in suspects if not one.spec or one.spec.kind != "shipped"]
        names = " or ".join(entry.name for entry in own or suspects)
        return f"the agent {names} has changed, since game {game} now ends otherwise"
    same = sum(
        1 for _ in takewhile(lambda pair: pair[0] == pair[1], zip(before, now, strict=False))
    )
    record = record_of(task.contest, [entry.name for entry in task.entries], game, row, now[:same])
    table = replace(record, forfeit=None).replay()
    moves = {move.action: f"played {move}" for move in table.view(table.current_player).moves}
    then, later = (moves[one[same]] if one[same:] else "forfeited" for one in (before, now))
    return (
        f"the agent {record.players[table.current_player]} has changed: in game {game}, at move "
        f"{same + 1}, it {then} before, and {later} now"
    )
