"""An entrant's programs for some deals. No process holds two entrants, or meets a deal twice."""

import os
import pickle
from collections.abc import Hashable, Mapping, Sequence
from concurrent.futures import CancelledError
from typing import Any

import numpy as np

from skipbo_agents.arena.play.entry import Entry
from skipbo_agents.arena.play.host import Setup
from skipbo_agents.arena.play.scoring import News
from skipbo_agents.arena.play.task import MOST_AT_ONCE, Traits
from skipbo_agents.execution.pool import Site
from skipbo_agents.execution.process import python
from skipbo_agents.loading.sources import home
from skipbo_agents.programs.faults import Fault, cannot_load
from skipbo_agents.programs.program import Message, Program, Question, Troupe, reply_to
from skipbo_env import View
from skipbo_env.kernel_access import states_of
from skipbo_env.kernels.state import STATE, Array

KEPT = 6  # idle programs, unless one task needs more
_MOST_FILES = 10_000
_ONE_THREAD = ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS")
_NOT_SENT = (
    ". A cluster gets only an agent's code and the files that its arguments name, so give each "
    "data file as an argument"
)


class Hosted(Program):
    """Our end of `host`."""

    load_time = 300.0

    def __init__(self, command: Sequence[str], environment: Mapping[str, str]) -> None:
        super().__init__(command, environment)
        self.files: dict[str, bool] = {}  # whether it has only read each
        self._compiling, self._time_to_compile = False, self.load_time

    def start(self, seat: int, seed: int, shared_seed: int, limit: float) -> tuple[int, Question]:
        self.games.add(game := next(self._numbers))
        line = self._line(type="start", game=game, seat=seat, seed=seed, shared_seed=shared_seed)
        return game, self._ask(game, line, limit)

    def act(self, game: int, view: View, limit: float) -> Question:
        line = b'{"type":"act","game":%d,"size":%d}\n' % (game, STATE.itemsize)
        return self._ask(game, line + states_of(view).tobytes(), limit)

    def ask_batch(self, kind: str, content: Array, limit: float, **more: Any) -> Question:
        game = next(self._numbers)
        line = self._line(type=kind, game=game, size=content.nbytes, **more)
        return self._ask(game, line + content.view(np.uint8).data, limit)

    def _take(self, message: Message) -> bool:
        kind, file = message.get("type"), message.get("file")
        if kind == "compiling":
            self._compiling = bool(message.get("now"))
        elif kind in ("read", "wrote") and isinstance(file, str) and len(self.files) < _MOST_FILES:
            self.files[file] = kind == "read" and self.files.get(file, True)
        else:
            return super()._take(message)
        return True

    def _charge(self, question: Question, seconds: float) -> None:
        if self._compiling and self._time_to_compile > 0:
            self._time_to_compile -= seconds / len(self._asked or [question])
        else:
            super()._charge(question, seconds)


class Hired(Troupe):
    """It takes idle programs from the site where they suit, and leaves them there afterwards.

    `deals` are numbers within the set that `source` names. `setup` still lacks its agent.
    """

    def __init__(
        self,
        entry: Entry,
        site: Site,
        setup: Setup,
        launcher: Sequence[str] = (),
        source: Hashable = None,
        deals: range = range(0),
    ) -> None:
        super().__init__(self._hire, setup.games)
        self.entry, self._site, self._setup, self._launcher = entry, site, setup, launcher
        self.name, self._source, self._deals = entry.name, source, deals

    def _hire(self) -> Program:
        program: Any = self._site.take(self._suits) or self._new()
        if self._deals:
            program.met[self._source] = self._deals.stop
        if isinstance(program, Hosted):
            content = pickle.dumps(self._setup._replace(agent=vars(program).pop("agent", b"")))
            program.greet(content, size=len(content))
        return program  # type: ignore[no-any-return]

    def _suits(self, idle: Any) -> bool:
        mine = getattr(idle, "token", None) == self.entry.token and idle.takes_games
        return bool(mine and idle.met.get(self._source, 0) <= self._deals.start)

    def _new(self) -> Program:
        spec = self.entry.spec_at(self._site)
        folder = str(home(spec)) if spec else os.devnull
        launcher = [word.replace("{folder}", folder) for word in self._launcher]
        # The order of a set of strings follows this seed. A live agent keeps the caller's.
        callers = os.environ.get("PYTHONHASHSEED", "")
        environment = {name: os.environ.get(name, "1") for name in _ONE_THREAD}
        environment["PYTHONHASHSEED"] = callers if spec is None and callers.isdecimal() else "0"
        program: Any
        if spec is not None and spec.kind == "command":
            program = Program([*launcher, *spec.args], environment)
            program.greet()
        else:
            program = Hosted([*launcher, *python(Setup.__module__)], environment)
            program.agent = spec or self.entry.pickled
        program.token, program.met = self.entry.token, {}  # by source: the deal after the last met
        return program  # type: ignore[no-any-return]

    def check(self) -> None:
        if self._site.closed:
            raise CancelledError

    def load(self, lanes: int = 1) -> Traits:
        """Have so many of its programs ready, or raise."""
        for program in [self.free(lane) for lane in range(lanes)]:
            reply = reply_to(program.greeting, self.check)
            if isinstance(reply, Fault):
                raise cannot_load(self.name, self._why(reply))
            said = reply
        asked = said.get("move_time")
        return Traits(
            isinstance(program, Hosted) and said.get("together") is True,
            min(said["games"], MOST_AT_ONCE),
            said.get("repeats") is not False,
            asked if isinstance(asked, int | float) and 0 < asked < 1e6 else None,
        )

    def _why(self, fault: Fault) -> str:
        bundle, spec = self.entry.bundle, self.entry.bundle and self.entry.spec_at(self._site)
        if not (bundle and spec and spec.folder):
            return fault.detail
        detail = fault.detail.replace(spec.folder, bundle.folder)
        return detail + _NOT_SENT * ("FileNotFoundError" in detail)

    def news(self) -> News:
        files = [one.files for one in self.programs if isinstance(one, Hosted)]
        read = frozenset(name for own in files for name in own if own[name])
        return News(self.printed(), read)

    def __enter__(self) -> "Hired":
        return self

    def __exit__(self, failure: object, *_: object) -> None:
        for program in self.programs:
            if program.is_asked or (failure and program.games):
                program.close(patience=0)
        self.end_games()
        self._site.keep(self.programs, max(KEPT, 2 * len(self.programs)))
