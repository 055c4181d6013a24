"""How long a user's opponent may think during a run, and what is said when it fails."""

from collections.abc import Iterable

from skipbo_agents.arena.play.entry import Entry
from skipbo_agents.arena.play.timed_calls import Fault

MOVE_TIME = 60  # seconds. It is more than the arena's, since it ends a run and not one game


def move_time_for(entries: Iterable[Entry]) -> float | None:
    """For the arena. A limit would send agents to a worker that need none."""
    return MOVE_TIME if any(entry.runs_code for entry in entries) else None


def stopped_by(name: str, fault: Fault) -> str:
    return (
        f"the opponent {name} stopped the training ({fault.cause}: {fault.detail}); "
        "`skipbo eval` with --debug shows where an agent fails"
    )
