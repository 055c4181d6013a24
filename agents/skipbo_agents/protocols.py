"""The kinds of agent, and the adapters for things that are nearly one."""

import inspect
import math
from collections.abc import Callable, Mapping
from typing import Any, Protocol, TypeGuard

import numpy as np

from skipbo_agents.errors import AgentError
from skipbo_agents.memory import Memory
from skipbo_agents.seeds import Seed
from skipbo_env import IllegalMoveError, Observation, Rules, View, encode
from skipbo_env.base.errors import shorten
from skipbo_env.batch.rows import one_for_each
from skipbo_env.game.legality import Action
from skipbo_env.kernel_access import states_of
from skipbo_env.kernels.state import Array
from skipbo_env.observations import Encoder
from skipbo_env.rules import MAX_PLAYERS


class Agent(Protocol):
    """Anything with `act`, which returns an action's number, a Move or a move in the notation.

    It may be `async`, and may return `(move, note)`. One that needs randomness or memory adds
    `reset(seed)`, which is called before each game.
    """

    def act(self, view: View) -> Any: ...


class Batched(Protocol):
    """It chooses in many games at once. `pad_seats = True` asks for observations of six seats.

    If `act_batch` takes `seeds`, it gets a uint64 for each row, for sampling.
    """

    @property
    def observation(self) -> str | Observation: ...

    def act_batch(self, observations: Any, masks: Array) -> Any: ...


class Recurrent(Protocol):
    """A batched agent with memory. Each seat of each game has its own row of the state."""

    @property
    def observation(self) -> str | Observation: ...

    def initial_state(self, count: int) -> Any: ...

    def act_batch(self, observations: Any, masks: Array, state: Any) -> tuple[Any, Any]: ...


def is_compiled(agent: Any) -> bool:
    """Whether it is a `CompiledAgent` of which a user has replaced neither `act` nor `reset`."""
    return hasattr(type(agent), "compiled_plan") and all(
        _depth(agent, name) and _is_ours(getattr(agent, name)) for name in ("act", "reset")
    )


def is_batched(agent: object) -> TypeGuard[Batched | Recurrent]:
    """Whether `act_batch` may stand in for `act`: nothing has replaced `act` since."""
    if not hasattr(agent, "act_batch") or getattr(agent, "observation", None) is None:
        return False
    return _depth(agent, "act_batch") <= _depth(agent, "act")


def is_async(agent: object) -> bool:
    act = getattr(agent, "act", None)
    return inspect.iscoroutinefunction(act) or inspect.iscoroutinefunction(type(act).__call__)


def is_ours(agent: object) -> bool:
    """Whether it is a shipped agent or plain weights, with nothing of a user's put in."""
    replaced = any(_depth(agent, name) == 0 for name in ("act", "act_batch", "reset"))
    return _is_ours(type(agent)) and type(agent) is not BatchAgent and not replaced


def needs_act(agent: object) -> bool:
    """Whether it is batched, and has no `act` that was written for this `act_batch`."""
    if not is_batched(agent) or not hasattr(agent, "act"):
        return is_batched(agent)
    if _depth(agent, "act") < math.inf and _is_ours(agent.act):
        return False  # ours asks the agent's own `act_batch`
    return _depth(agent, "act_batch") < _depth(agent, "act")


def _depth(agent: object, name: str) -> float:
    """Where a method was written: 0 on the object, 1 in its class, 2 in that one's parent...

    One that only `__getattr__` gives belongs to something that the agent wraps, and comes last.
    """
    places = [getattr(agent, "__dict__", {}), *map(vars, type(agent).__mro__)]
    return next((depth for depth, place in enumerate(places) if name in place), math.inf)


def check_table(agent: object, rules: Rules) -> None:
    """An agent that can't play some rules has a `check_rules`, which raises."""
    if check := getattr(agent, "check_rules", None):
        check(rules)


def name_of(agent: object) -> str:
    name = getattr(agent, "name", None)
    return name if isinstance(name, str) and name else type(agent).__name__


def require_move(view: View) -> None:
    if not view.legal_actions:
        raise IllegalMoveError(f"seat {view.seat} has no move now; ask the seat that is to move")


class BatchCaller:
    """Calls a batched agent with what it takes, and keeps `rows` rows of its memory, if any."""

    def __init__(self, agent: Any, rows: int) -> None:
        self.agent: Any = agent.batched if type(agent) is BatchAgent else agent
        taken = _parameters(self.agent.act_batch)
        self.takes_seeds = "seeds" in taken
        self.memory = Memory(self.agent.initial_state, rows) if self._remembers(taken) else None

    def _remembers(self, taken: Mapping[str, inspect.Parameter]) -> bool:
        starts = hasattr(self.agent, "initial_state")
        needed = [name for name, one in list(taken.items())[2:] if _is_required(one)]
        if ("state" in needed and not starts) or (starts and needed and "state" not in taken):
            raise AgentError(
                f"{name_of(self.agent)} is half an agent with memory; give it both "
                "initial_state(count) and act_batch(observations, masks, state)"
            )
        return starts and "state" in taken

    def ask(self, observations: Any, masks: Array, rows: Array, seeds: Array | None) -> Any:
        """The actions, and for `keep` the state that follows them."""
        more = {"seeds": seeds} if self.takes_seeds else {}
        if self.memory is None:
            return self.agent.act_batch(observations, masks, **more), None
        answer = self.agent.act_batch(observations, masks, state=self.memory.take(rows), **more)
        if not isinstance(answer, tuple) or len(answer) != 2:
            raise AgentError(f"act_batch must return (actions, state), not {shorten(answer)}")
        return answer[0], self.memory.checked(answer[1], len(rows))

    def keep(self, rows: Array, state: Any) -> None:
        if self.memory is not None:
            self.memory.put(rows, state)


class FunctionAgent:
    """A plain function of the view."""

    def __init__(self, function: Callable[[View], Action]) -> None:
        self.act = function
        self.name = getattr(function, "__name__", type(function).__name__)


class BatchAgent:
    """Gives `act` to an agent that has only `act_batch`. A memory lasts until `reset`, by seat."""

    def __init__(self, batched: Any) -> None:
        self._caller, self._seed = BatchCaller(batched, MAX_PLAYERS), Seed()
        self.batched: Any = self._caller.agent
        self.name = name_of(batched)
        self.observation = batched.observation
        self.pad_seats = getattr(batched, "pad_seats", False)

    def reset(self, seed: int) -> None:
        self._seed.reset(seed)
        if self._caller.memory is not None:
            self._caller.memory.clear()
        if hasattr(self.batched, "reset"):
            self.batched.reset(seed)

    @property
    def initial_state(self) -> Any:
        return self.batched.initial_state

    @property
    def act_batch(self) -> Any:
        return self.batched.act_batch

    def check_rules(self, rules: Rules) -> None:
        check_table(self.batched, rules)

    def act(self, view: View) -> Any:
        caller, seat, mask = self._caller, np.array([view.seat], np.int64), view.action_mask
        if not np.count_nonzero(mask):
            require_move(view)
        if isinstance(self.observation, str):
            observations = encode(view, self.observation, self.pad_seats)[None]
        else:
            encoder = Encoder(self.observation, view.rules, self.pad_seats)
            observations = encoder.many(states_of(view), np.zeros(1, np.int64), seat)
        seeds = np.array([self._seed.for_decision(view)]) if caller.takes_seeds else None
        actions, state = caller.ask(observations, mask[None], seat, seeds)
        action = one_for_each(actions, 1)[0]
        caller.keep(seat, state)
        return action


def for_one_seat(agent: Any) -> Any:
    """The agent for one seat of one game. A batched one gets that seat's own memory and seed."""
    if is_batched(agent):
        caller = BatchCaller(agent, 0)
        plain_act = _is_ours(getattr(agent, "act", require_move))
        if caller.memory is not None or (caller.takes_seeds and plain_act):
            return BatchAgent(agent)
    return agent


def _parameters(function: Callable[..., Any]) -> Mapping[str, inspect.Parameter]:
    try:
        return inspect.signature(function).parameters
    except (TypeError, ValueError):  # a compiled function may have no signature
        return {}


def _is_required(parameter: inspect.Parameter) -> bool:
    spread = (parameter.VAR_POSITIONAL, parameter.VAR_KEYWORD)
    return parameter.default is parameter.empty and parameter.kind not in spread


def _is_ours(function: object) -> bool:
    return (getattr(function, "__module__", None) or "").startswith("skipbo_agents.")
