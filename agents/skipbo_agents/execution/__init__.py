"""One way to run work elsewhere, for the arena, sweeps and self-play.

A `Pool` runs tasks on threads: this process's, or those of a Dask cluster. A task that needs a
process of its own calls `in_worker`, on whichever machine it finds itself.
"""

from contextlib import AbstractContextManager

from skipbo_agents.execution import cluster
from skipbo_agents.execution.cores import check_workers as check_workers
from skipbo_agents.execution.cores import usable_cores as usable_cores
from skipbo_agents.execution.pool import Pool, local_pool
from skipbo_agents.execution.pool import this_site as this_site
from skipbo_agents.execution.worker import in_worker as in_worker


def open_pool(
    workers: int, scheduler: str | None = None, shared: object = None
) -> AbstractContextManager[Pool]:
    """That many threads here, or else the cluster at `scheduler`.

    `shared` goes once to each worker, where a task finds it as `this_site().shared`.
    """
    return local_pool(workers, shared) if scheduler is None else cluster.connect(scheduler, shared)
