"""Skip-Bo agents, and the arena that compares them."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from skipbo_agents.loading import Agent, AgentError, as_agent, load

if TYPE_CHECKING:
    from skipbo_agents.arena.benchmark import benchmark as benchmark
    from skipbo_agents.arena.book import ForfeitError as ForfeitError
    from skipbo_agents.arena.evaluation import evaluate as evaluate
    from skipbo_agents.arena.reports.benchmark import Benchmark as Benchmark
    from skipbo_agents.arena.reports.evaluation import AgentResult as AgentResult
    from skipbo_agents.arena.reports.evaluation import Evaluation as Evaluation
    from skipbo_agents.arena.reports.tournament import Tournament as Tournament
    from skipbo_agents.arena.tournament import tournament as tournament
    from skipbo_agents.coach import analyse as analyse
    from skipbo_agents.datasets import dataset as dataset
    from skipbo_agents.search.turns import Turns as Turns
    from skipbo_agents.search.turns import turns as turns

# Each name's module is imported when the name is first used, so that loading an agent stays quick.
_LAZY = {
    "AgentResult": "arena.reports.evaluation",
    "Benchmark": "arena.reports.benchmark",
    "Evaluation": "arena.reports.evaluation",
    "ForfeitError": "arena.book",
    "Tournament": "arena.reports.tournament",
    "Turns": "search.turns",
    "analyse": "coach",
    "benchmark": "arena.benchmark",
    "dataset": "datasets",
    "evaluate": "arena.evaluation",
    "tournament": "arena.tournament",
    "turns": "search.turns",
}
__all__ = ["Agent", "AgentError", "as_agent", "load", *_LAZY]


def __getattr__(name: str) -> Any:
    if name not in _LAZY:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_LAZY[name]}"), name)


def __dir__() -> list[str]:
    return __all__
