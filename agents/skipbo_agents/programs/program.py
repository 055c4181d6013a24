"""The referee's side of the protocol, which docs/writing-agents.md describes.

Nothing that a program sends is trusted, and nothing that it does can make us wait past a limit.
"""

import json
import time
from collections.abc import Callable, Collection, Hashable, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import count
from typing import Any

from skipbo_agents.errors import AgentError
from skipbo_agents.execution.pool import TICK
from skipbo_agents.execution.process import Process, exchange
from skipbo_agents.execution.worker import how_it_ended
from skipbo_agents.programs.faults import Fault
from skipbo_env import View
from skipbo_env.base.errors import shorten

PROTOCOL = 1
MAX_LINE = MAX_LOG = 1_000_000  # bytes
_HELLO = -1  # in place of a game's number

Message = dict[str, Any]


@dataclass(slots=True, eq=False)
class Question:
    """A reply that is awaited. `seconds` is how long it has been."""

    program: "Program | None"
    limit: float
    reply: Message | Fault | None = None
    seconds: float = 0.0
    looked: float = field(default_factory=time.perf_counter)

    @property
    def is_late(self) -> bool:
        return self.reply is None and self.seconds > self.limit


class Program(Process):
    """It is asked without waiting. `wait` then brings the replies."""

    load_time = 30.0  # seconds

    def __init__(self, command: Sequence[str], environment: Mapping[str, str]) -> None:
        self.log, self._last_words = bytearray(), b""
        try:
            super().__init__(command, environment, self._print)
        except OSError as error:
            raise AgentError(f"can't start {command[0]}: {error.strerror}") from None
        self.games: set[int] = set()
        self.takes_games = True
        self._numbers, self._asked = count(), dict[int, Question]()
        self._given_up: set[int] = set()  # games whose reply may yet come
        self._last_reply = 0.0  # when
        self._fault: Fault | None = None

    def greet(self, content: bytes = b"", **more: Any) -> None:
        hello = self._line(type="hello", protocol=PROTOCOL, **more)
        self.greeting = self._ask(_HELLO, hello + content, self.load_time)

    def start(self, seat: int, seed: int, shared_seed: int, limit: float) -> tuple[int, Question]:
        """Begin a game. `shared_seed` is for Python's global generators."""
        self.games.add(game := next(self._numbers))
        self.send(self._line(type="start", game=game, seat=seat, seed=seed))
        return game, Question(self, limit, {})

    def act(self, game: int, view: View, limit: float) -> Question:
        legal = [{"action": move.action, "move": str(move)} for move in view.moves]
        message = self._line(type="act", game=game, view=view.to_dict(), legal=legal)
        return self._ask(game, message, limit)

    def end(self, game: int, winners: Sequence[int] | None) -> None:
        self.games.discard(game)
        if self._asked.pop(game, None):
            self._given_up.add(game)
        self.send(self._line(type="end", game=game, winners=winners))
        if not (self.takes_games or self.games):
            self.close(patience=0)

    @property
    def is_asked(self) -> bool:
        return bool(self._asked)

    @staticmethod
    def _line(**message: Any) -> bytes:
        return json.dumps(message).encode() + b"\n"

    def _ask(self, game: int, message: bytes, limit: float) -> Question:
        if self._fault is not None:
            return Question(self, limit, self._fault)
        question = self._asked[game] = Question(self, limit)
        self.send(message)
        return question

    def _print(self, text: bytes) -> None:
        self.log += text[: max(MAX_LOG - len(self.log), 0)]
        self._last_words = (self._last_words + text)[-600:]

    def _listen(self) -> None:
        """Take in what has come, and give up on what is late."""
        *lines, self.received[:] = bytes(self.received).split(b"\n")
        for line in lines:
            message = _parsed(line)
            if message is None or not self._take(message):
                self._print(line + b"\n")
        if len(self.received) > MAX_LINE:
            self._fail(Fault("illegal", f"it sent a line of over {MAX_LINE:,} bytes"))
        if self.code is not None:
            self._fail(Fault("crash", how_it_ended(self.code)))
        for game, question in list(self._asked.items()):
            if question.is_late:
                self._time_out(game, question)

    def _charge(self, question: Question, seconds: float) -> None:
        """Until it is ready, its games' clocks stand still."""
        if _HELLO not in self._asked:
            question.seconds += seconds
        elif question is self.greeting or question is next(reversed(self._asked.values())):
            self.greeting.seconds += seconds

    def _take(self, message: Message) -> bool:
        """Whether the message was for us."""
        if "type" in message:
            return False
        if "protocol" in message and _HELLO in self._asked:
            return self._take_greeting(message)
        if "game" not in message:
            return False
        game = message["game"]
        if type(game) is int and game in self._asked:
            self._last_reply, self._asked.pop(game).reply = time.perf_counter(), message
        elif type(game) is not int or game not in self._given_up:
            self._fail(
                Fault("illegal", f"it replied for game {shorten(game)}, without being asked")
            )
        return True

    def _take_greeting(self, message: Message) -> bool:
        games = message.setdefault("games", 1)
        if message["protocol"] != PROTOCOL or type(games) is not int or games < 1:
            wanted = f'"protocol" must be {PROTOCOL}, and "games" a whole number from 1'
            self._fail(Fault("illegal", f"in its reply to hello, {wanted}"))
        elif fault := fault_in(message):
            self._fail(fault)
        else:
            self._asked.pop(_HELLO).reply = message
        return True

    def _time_out(self, game: int, question: Question) -> None:
        if game == _HELLO:
            advice = "a program must print its reply on a line of its own, and flush it"
            self._fail(Fault("timeout", f"it was not ready within {question.limit:g} s; {advice}"))
        elif self._last_reply > question.looked - question.seconds and len(self.games) > 1:
            # It has answered for other games meanwhile, so they go on.
            self._asked.pop(game).reply = Fault.timeout(question.limit)
            self._given_up.add(game)
            self.takes_games = False
        else:
            self._fail(Fault.timeout(question.limit))

    def _fail(self, fault: Fault) -> None:
        if self._fault is not None:
            return
        self.close(patience=0)
        if _HELLO in self._asked:
            said = self._last_words.decode(errors="replace").strip()
            ended = f"it ended its process ({fault.detail})" + (said and f", and printed:\n{said}")
            fault = fault._replace(detail=ended) if fault.cause == "crash" else fault
        self._fault, self.takes_games = fault._replace(shared=len(self.games) > 1), False
        while self._asked:
            self._asked.popitem()[1].reply = self._fault


def _parsed(line: bytes) -> Message | None:
    line = line.removeprefix(b"\xef\xbb\xbf").strip()  # .NET begins with a byte order mark
    try:
        return dict(json.loads(line.decode(errors="replace"))) if line[:1] == b"{" else None
    except (ValueError, RecursionError):
        return None


def fault_in(reply: Message | Fault) -> Fault | None:
    if isinstance(reply, Fault):
        return reply
    if len(reply) == 2 and "action" in reply and "game" in reply:  # nearly all are so
        return None
    for key, cause in (("error", "error"), ("illegal", "illegal"), ("stop", "error")):
        if isinstance(detail := reply.get(key), str) and detail:
            trace = reply.get("traceback")
            return Fault(cause, detail[:1000], trace[-8000:] if isinstance(trace, str) else "")
    return None


def wait(questions: Collection[Question], others: Sequence[int] = ()) -> None:
    """For a moment, or until a program speaks or one of the `others` can be read.

    No moment counts for much more than was meant, so a job that is paused costs nobody a game.
    """
    programs = {question.program for question in questions if question.program}
    moment = min(TICK, *(question.limit / 20 for question in questions))
    exchange(programs, moment, others)
    now = time.perf_counter()
    for question in questions:
        passed, question.looked = min(now - question.looked, 2 * moment), now
        if question.program:
            question.program._charge(question, passed)
        elif question.reply is None:
            question.seconds += passed
            question.reply = Fault.timeout(question.limit) if question.is_late else question.reply
    for program in programs:
        program._listen()


def reply_to(question: Question, check: Callable[[], None] = lambda: None) -> Message | Fault:
    """Wait for it. `check` is called meanwhile, and may raise."""
    while question.reply is None:
        check()
        wait([question])
    return question.reply


class Troupe:
    """The programs of one agent. Each keeps to a lane, and takes so many games at once."""

    def __init__(self, start: Callable[[], Program], games: int) -> None:
        self._start, self.games = start, games
        self.programs: list[Program] = []
        self._lanes: dict[Hashable, list[Program]] = {}

    def free(self, lane: Hashable) -> Program:
        own = self._lanes[lane] = [one for one in self._lanes.get(lane, ()) if one.takes_games]
        for program in own:
            if len(program.games) < self.games:
                return program
        own.append(self._start())
        self.programs.append(own[-1])
        return own[-1]

    def end_games(self) -> None:
        for program in self.programs:
            for game in list(program.games):
                program.end(game, None)

    def start_afresh(self) -> None:
        """Those that it has now are not to play any more."""
        for program in self.programs:
            program.close(patience=0)
        self._lanes.clear()

    def printed(self) -> str:
        """What they have printed since the last call."""
        text = "".join(program.log.decode(errors="replace") for program in self.programs)
        for program in self.programs:
            program.log.clear()
        self.programs[:] = [program for program in self.programs if program.code is None]
        return text
