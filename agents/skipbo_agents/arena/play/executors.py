"""Where referees work: in this process, in worker processes or on a cluster."""

from collections.abc import Callable, Generator, Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from typing import Any

from skipbo_agents.arena.play.entry import Entry
from skipbo_agents.arena.play.task import Task
from skipbo_agents.execution import in_worker, open_pool, this_site
from skipbo_agents.execution.pool import Site

Work = Callable[[Task, Site], Iterator[Any]]
Executor = Callable[[Work, Iterable[Task]], Generator[Any, None, None]]
"""Gives what the work yields for each task, in order."""

_ONE_THREAD = {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}


@contextmanager
def open_executor(
    entries: Mapping[str, Entry], workers: int, scheduler: str | None
) -> Iterator[Executor]:
    """`entries` are as the referees are to have them, by their tokens."""
    if workers == 1 and scheduler is None:
        with Site(entries) as site:
            yield partial(_here, site)
        return
    with open_pool(workers, scheduler, entries) as pool:

        def execute(work: Work, tasks: Iterable[Task]) -> Generator[Any, None, None]:
            call = partial(in_worker, _ONE_THREAD, _elsewhere, work)
            for results in pool.in_order(call, map(_lightened, tasks)):
                yield from results

        yield execute


def _lightened(task: Task) -> Task:
    """Each worker has the agents already."""
    return replace(task, entries=tuple(Entry(e.name, token=e.token) for e in task.entries))


def _here(site: Site, work: Work, tasks: Iterable[Task]) -> Generator[Any, None, None]:
    for task in tasks:
        entries = tuple(site.shared[entry.token] for entry in task.entries)
        yield from work(replace(task, entries=entries), site)


def _elsewhere(work: Work, task: Task) -> list[Any]:
    return list(_here(this_site(), work, [task]))
