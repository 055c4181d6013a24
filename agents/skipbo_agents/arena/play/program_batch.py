"""The driver of a batched agent that plays in programs. Each lane's games go in one message."""

from typing import Any, cast

import numpy as np

from skipbo_agents.arena.play.hired import Hired, Hosted
from skipbo_agents.drivers import CallError, Driver
from skipbo_agents.programs.agent import ProgramFault
from skipbo_agents.programs.faults import Fault
from skipbo_agents.programs.program import Message, Question, fault_in, wait
from skipbo_env.kernels.jit import kernel
from skipbo_env.kernels.state import STATE, Array, States
from skipbo_env.kernels.views import redact

_GARBLED = Fault("illegal", "its reply for a batch was garbled")


@kernel
def _write_views(states: States, rows: Array, out: States) -> None:
    for i in range(len(rows)):
        redact(out[i], states[rows[i]], states[rows[i]].mover)


class ProgramBatch(Driver):
    """If a program hangs or ends, no one game can be blamed, and ProgramFault is raised."""

    def __init__(self, hired: Hired, lanes: Array, limit: float, *args: Any) -> None:
        """`lanes` is by row and seat."""
        super().__init__(hired, *args)
        self._hired, self._lanes, self._limit = hired, lanes, limit
        self._views = np.empty(len(lanes), STATE)
        self._programs: dict[int, Hosted] = {}

    def restart(self, seed: int, shared_seed: int | None = None) -> None:
        """Call it once all have sat down."""
        asked, shared = [], seed if shared_seed is None else shared_seed
        for lane in np.unique(self._lanes[self.seated]).tolist():
            program = self._programs[lane] = cast(Hosted, self._hired.free(lane))
            program.widen()
            own = self.seated & (self._lanes == lane)
            seats = np.concatenate([own.argmax(axis=1), (own * self._seeds).max(axis=1).view("i8")])
            more = {"seed": seed, "shared_seed": shared}
            asked.append(program.ask_batch("start_batch", seats, self._limit, **more))
        for fault in filter(None, map(fault_in, self._replies(asked))):
            raise CallError(fault)

    def move(self, rows: Array) -> None:
        lanes, asked, parts = self._lanes[rows, self._states["mover"][rows]], [], []
        for lane, program in self._programs.items():
            if len(own := rows[lanes == lane]):
                _write_views(self._states, own, views := self._views[: len(own)])
                asked.append(program.ask_batch("act_batch", views, self._limit, rows=own.tolist()))
                parts.append(own)
        for own, reply in zip(parts, self._replies(asked), strict=True):
            self._apply(own, reply)

    def _replies(self, asked: list[Question]) -> list[Message]:
        while waiting := [question for question in asked if question.reply is None]:
            self._hired.check()
            wait(waiting)
        for question in asked:
            if isinstance(question.reply, Fault):
                raise ProgramFault(self._hired.entry.name, question.reply)
        return [cast(Message, question.reply) for question in asked]

    def _apply(self, rows: Array, reply: Message) -> None:
        try:
            numbers = np.frombuffer(bytes.fromhex(reply["actions"]), np.uint8).reshape(len(rows))
            faults = {int(row): fault_in(said) for row, said in reply["faults"].items()}
        except (LookupError, TypeError, ValueError, AttributeError):
            raise ProgramFault(self._hired.entry.name, _GARBLED) from None
        if faults:
            failed = np.isin(rows, list(faults))
            for row in rows[failed].tolist():
                self._supervisor.blame(self.agent, row, CallError(faults[row] or _GARBLED))
            rows, numbers = rows[~failed], numbers[~failed]
        self._advance(rows, numbers.astype(np.int64), numbers)
