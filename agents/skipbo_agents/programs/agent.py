"""A program as a plain agent, for the environments, the table and training."""

import math
import sys
import weakref
from collections.abc import Callable, Sequence
from typing import Any, cast

from skipbo_agents.errors import AgentError
from skipbo_agents.execution.process import close_all
from skipbo_agents.programs.faults import Fault, cannot_load
from skipbo_agents.programs.program import Message, Program, Question, Troupe, fault_in, reply_to
from skipbo_env import View
from skipbo_env.files import printable

MOST_PROCESSES = 64


class ProgramFault(AgentError):
    def __init__(self, name: str, fault: Fault) -> None:
        super().__init__(printable(f"{name} failed ({fault.cause}: {fault.detail})"))
        self.fault = fault


class ProgramAgent:
    """One seat of one game. Its copies share its processes, as far as those take several games."""

    def __init__(
        self, name: str, troupe: Troupe, limit: float, check: Callable[[], None] = lambda: None
    ) -> None:
        self.name, self._troupe, self._limit, self._check = name, troupe, limit, check
        self._seed = 0
        self._playing: tuple[int, Program, int] | None = None  # the seat, and its game there

    def reset(self, seed: int) -> None:
        self._seed = seed
        if self._playing is not None:
            self._playing[1].end(self._playing[2], None)
        self._playing = None

    def act(self, view: View) -> Any:
        if self._playing is None or self._playing[0] != view.seat or self._playing[1].code:
            self.reset(self._seed)
            lane = view.seat if self._troupe.games > 1 else 0  # no process has two hands of a game
            program = self._troupe.free(lane)
            game, started = program.start(view.seat, self._seed, self._seed, self._limit)
            self._playing = view.seat, program, game
            self._reply(started)
        _, program, game = self._playing
        return self._reply(program.act(game, view, self._limit)).get("action")

    def _reply(self, question: Question) -> Message:
        reply = reply_to(question, self._check)
        sys.stderr.write(with_name(self.name, self._troupe.printed()))
        if fault := fault_in(reply):
            raise ProgramFault(self.name, fault)
        return cast(Message, reply)

    def __deepcopy__(self, memo: object) -> "ProgramAgent":
        return ProgramAgent(self.name, self._troupe, self._limit, self._check)


def with_name(name: str, text: str) -> str:
    """What an agent printed, for a terminal."""
    return "".join(printable(f"{name}: {line}".expandtabs()) + "\n" for line in text.splitlines())


def command_agent(name: str, command: Sequence[str]) -> ProgramAgent:
    started: list[Program] = []

    def start() -> Program:
        started[:] = [program for program in started if program.code is None]
        if len(started) >= MOST_PROCESSES:
            raise AgentError(
                f"{name} would need over {MOST_PROCESSES} processes; play fewer games at once, or "
                'let it take more in its reply to hello, as in {"protocol": 1, "games": 1000}'
            )
        started.append(Program(command, {}))
        started[-1].greet()
        return started[-1]

    troupe = Troupe(start, 1)
    weakref.finalize(troupe, close_all, started)
    greeting = reply_to(troupe.free(0).greeting)
    if isinstance(greeting, Fault):
        raise cannot_load(name, greeting.detail)
    troupe.games = greeting["games"]
    return ProgramAgent(name, troupe, math.inf)
