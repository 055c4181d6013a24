"""How many cores we may use, and how many workers make sense on them."""

import logging

from skipbo_env.base.checks import whole_number
from skipbo_env.base.errors import SkipBoError

ALWAYS_ALLOWED = 64  # workers, so that a script for a large machine still runs on a small one
PER_CORE = 4

_log = logging.getLogger("skipbo")


def usable_cores() -> int:
    """Those of the machine that this process's CPU affinity and its container's quota leave."""
    from loky import cpu_count

    return int(cpu_count())


def check_workers(workers: object, scheduler: str | None) -> int:
    """The number of worker processes that a user asked for, unless it is out of reason."""
    count = whole_number("workers", workers, 1, 1024)
    if count == 1:
        return count
    if scheduler is not None:
        raise SkipBoError("give either --workers or --scheduler, not both: a cluster has its own")
    cores = usable_cores()
    sharing = f"{count} workers would share {cores} core{'s' * (cores > 1)}"
    if count > max(ALWAYS_ALLOWED, PER_CORE * cores):
        raise SkipBoError(
            f"{sharing}, and each takes memory of its own; use --workers {cores}, "
            "or --scheduler for the cores of other machines"
        )
    if count > PER_CORE * cores:
        _log.warning("%s, which makes each move slower; %d would be as fast", sharing, cores)
    return count
