"""Skip-Bo agents, and the arena that compares them."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from skipbo_agents.loading import Agent, AgentError, as_agent, load

if TYPE_CHECKING:
    from skipbo_agents.arena.evaluation import evaluate
    from skipbo_agents.arena.result import AgentResult, Evaluation
    from skipbo_agents.arena.run import ForfeitError

__all__ = [
    "Agent",
    "AgentError",
    "AgentResult",
    "Evaluation",
    "ForfeitError",
    "as_agent",
    "evaluate",
    "load",
]

# Each name's module is imported when the name is first used, so that loading an agent stays quick.
_LAZY = {
    "AgentResult": "arena.result",
    "Evaluation": "arena.result",
    "ForfeitError": "arena.run",
    "evaluate": "arena.evaluation",
}


def __getattr__(name: str) -> Any:
    if name not in _LAZY:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_LAZY[name]}"), name)


def __dir__() -> list[str]:
    return __all__
