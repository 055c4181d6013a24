"""What an agent is, and the adapters for things that are nearly one."""

from collections.abc import Callable
from typing import Any, Protocol, SupportsIndex, TypeGuard

from skipbo_agents.compiled import CompiledAgent
from skipbo_env import View, encode


class Agent(Protocol):
    """Anything with `act`.

    One that needs randomness or memory adds `reset(seed)`, which is called before each game. One
    with an `observation` (and perhaps `pad_seats`) and `act_batch(observations, masks)` is run in
    batches.
    """

    def act(self, view: View) -> SupportsIndex: ...


class FunctionAgent:
    """A plain function of the view."""

    def __init__(self, function: Callable[[View], SupportsIndex]) -> None:
        self.function = function
        self.name = getattr(function, "__name__", type(function).__name__)

    def act(self, view: View) -> SupportsIndex:
        return self.function(view)


class BatchAgent:
    """Gives `act` to an agent that has only `act_batch`."""

    def __init__(self, batched: Any) -> None:
        self.batched, self.name = batched, name_of(batched)
        self.observation = batched.observation
        self.pad_seats = getattr(batched, "pad_seats", False)

    def reset(self, seed: int) -> None:
        if hasattr(self.batched, "reset"):
            self.batched.reset(seed)

    def act_batch(self, observations: Any, masks: Any) -> Any:
        return self.batched.act_batch(observations, masks)

    def act(self, view: View) -> SupportsIndex:
        row = encode(view, self.observation, self.pad_seats)
        rows = {key: row[key][None] for key in row} if isinstance(row, dict) else row[None]
        action: SupportsIndex = self.act_batch(rows, view.action_mask[None])[0]
        return action


def is_compiled(agent: object) -> TypeGuard[CompiledAgent]:
    """Whether its kernel may stand in for `act`, which a user's subclass may have replaced."""
    return isinstance(agent, CompiledAgent) and _home(agent.act).startswith("skipbo_agents.")


def is_batched(agent: object) -> bool:
    return hasattr(agent, "act_batch") and getattr(agent, "observation", None) is not None


def name_of(agent: object) -> str:
    name = getattr(agent, "name", None)
    return name if isinstance(name, str) and name else type(agent).__name__


def _home(function: object) -> str:
    return getattr(function, "__module__", None) or ""
