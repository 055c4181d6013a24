"""A seat in one game, whoever holds it. It is asked without waiting for the reply."""

import socket
from collections.abc import Sequence
from contextlib import suppress
from typing import Any

from skipbo_agents.arena.play import replies
from skipbo_agents.arena.play.clock import clock
from skipbo_agents.programs.program import Message, Program, Question
from skipbo_env import View


class ProgramSeat:
    def __init__(self, program: Program, limit: float) -> None:
        self._program, self._limit = program, limit

    def start(self, seat: int, seed: int, shared_seed: int) -> Question:
        self._game, started = self._program.start(seat, seed, shared_seed, self._limit)
        return started

    def act(self, view: View) -> Question:
        return self._program.act(self._game, view, self._limit)

    def end(self, winners: Sequence[int] | None) -> None:
        self._program.end(self._game, winners)


class Bell:
    """Wakes the referee when an agent in its own process has done waiting."""

    def __init__(self) -> None:
        self.heard, self._rung = socket.socketpair()
        self.heard.setblocking(False)

    def ring(self, _: object) -> None:
        with suppress(OSError):
            self._rung.send(b".")

    def silence(self) -> None:
        with suppress(BlockingIOError):
            self.heard.recv(4096)

    def close(self) -> None:
        self.heard.close()
        self._rung.close()


class LocalSeat:
    """For an agent in the referee's process. It borrows one of the `idle` copies."""

    def __init__(self, idle: list[Any], limit: float, bell: Bell | None) -> None:
        self._idle, self._agent, self._limit, self._bell = idle, idle.pop(), limit, bell
        self._coming: Any = None

    def start(self, seat: int, seed: int, shared_seed: int) -> Question:
        return Question(None, self._limit, replies.reset(self._agent, seed))

    def act(self, view: View) -> Question:
        question, start = Question(None, self._limit), clock()

        def take(reply: Message) -> None:
            question.reply = question.reply or reply

        self._coming = replies.act(self._agent, view, take)
        if self._coming and self._bell:
            self._coming.add_done_callback(self._bell.ring)
        question.seconds = clock() - start
        return question

    def end(self, winners: Sequence[int] | None) -> None:
        self._idle.append(self._agent)
        if self._coming:
            self._coming.cancel()
