"""Agents whose decisions are kernels, so that they also move inside compiled loops."""

import threading
from typing import Any, NamedTuple

import numpy as np

from skipbo_agents.advice import Adviser
from skipbo_agents.drivers import CompiledDriver
from skipbo_agents.protocols import require_move
from skipbo_agents.seeds import Seed
from skipbo_env import Rules, View
from skipbo_env.kernel_access import states_of
from skipbo_env.kernels import plans
from skipbo_env.kernels.actions import FIRST_DISCARD
from skipbo_env.kernels.jit import kernel
from skipbo_env.kernels.many import MAX_PLAN
from skipbo_env.kernels.piles import copy_states
from skipbo_env.kernels.round import act
from skipbo_env.kernels.state import Array, States
from skipbo_env.kernels.views import redact


class _Rest(NamedTuple):
    """What is left of a plan, and the view at which it goes on."""

    expected: bytes
    actions: bytes


_NO_REST = _Rest(b"", b"")


class _KeptPlans:
    """Each thread's plan, and the latest of all: a server hands one game from thread to thread."""

    def __init__(self, latest: _Rest = _NO_REST) -> None:
        self._thread, self._latest = threading.local(), latest

    def keep(self, rest: _Rest) -> None:
        self._thread.rest = self._latest = rest

    def at(self, view: bytes) -> bytes:
        for rest in (getattr(self._thread, "rest", self._latest), self._latest):
            if rest.expected == view:
                return rest.actions
        return b""

    def __reduce__(self) -> tuple[Any, ...]:
        return _KeptPlans, (getattr(self._thread, "rest", self._latest),)


class CompiledAgent(Adviser):
    """A bot with a `plan` kernel. It gets a view, in Python and in compiled code alike."""

    _plan: plans.Plan
    _driver = CompiledDriver

    def __init__(self) -> None:
        self._parameters = np.empty(0, np.float32)
        self._seed, self._kept = Seed(), _KeptPlans()
        self.reset(0)

    def reset(self, seed: int | None = None) -> None:
        """Seed the bot's own choices. The same seed and view give the same move."""
        self._seed.reset(seed)
        self._kept.keep(_NO_REST)

    def act(self, view: View) -> int:
        """The next action. A turn's plan is kept for as long as the game follows it."""
        require_move(view)
        states = states_of(view)
        actions = self._kept.at(states.tobytes()) or self._new_plan(states)
        action, rest = actions[0], _NO_REST
        if len(actions) > 1 and action < FIRST_DISCARD:
            ahead = copy_states(states)
            _look_ahead(ahead, action)
            rest = _Rest(ahead.tobytes(), actions[1:])
        self._kept.keep(rest)
        return action

    def _new_plan(self, view: States) -> bytes:
        planned = self._plans(view, self._seed.word[None]).tobytes()
        return planned.partition(b"\xff")[0]  # up to the first NO_ACTION

    def _plans(self, states: States, seeds: Array) -> Array:
        planned = np.empty((len(states), MAX_PLAN), np.int8)
        pointer = plans.plan_pointer(self._plan)
        plans.advise_loop()(pointer, self._parameters, states, seeds, planned)
        return planned

    def compiled_plan(self) -> tuple[plans.Plan, Array]:
        """The kernel, and the parameters that it takes."""
        return self._plan, self._parameters

    def _advice(self, rules: Rules, states: States, seeds: Array) -> Array:
        return self._plans(states, seeds)[:, 0].astype(np.int64)


@kernel
def _look_ahead(view: States, action: int) -> None:
    act(view[0], action)
    redact(view[0], view[0], view[0].viewer)
