"""One way to run work elsewhere, for the arena, sweeps and self-play.

A `Pool` runs tasks on threads: this process's, or those of a Dask cluster. A task that must
survive a user's code hands that code to a `Process`, on whichever machine it finds itself.
"""

from contextlib import AbstractContextManager

from skipbo_agents.execution import cluster
from skipbo_agents.execution.cores import check_workers, usable_cores
from skipbo_agents.execution.pool import Pool, local_pool, this_site
from skipbo_agents.execution.process import Died, Process

__all__ = ["Died", "Pool", "Process", "check_workers", "open_pool", "this_site", "usable_cores"]


def open_pool(
    workers: int, scheduler: str | None = None, shared: object = None
) -> AbstractContextManager[Pool]:
    """That many threads here, or else the cluster at `scheduler`.

    `shared` goes once to each worker, where a task finds it as `this_site().shared`.
    """
    return local_pool(workers, shared) if scheduler is None else cluster.connect(scheduler, shared)
