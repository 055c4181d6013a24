"""The program in which a Python agent plays. It runs the user's code, and so no referee does.

It speaks the protocol of any program, with more messages. A message's `size` says how many bytes
follow its line: views come so, as they lie in memory. All that it sends back is JSON.
"""

import faulthandler
import json
import os
import pickle
import sys
import threading
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from importlib.util import source_from_cache
from pathlib import Path
from typing import IO, Any, NamedTuple

import numpy as np

from skipbo_agents.arena.play import replies
from skipbo_agents.arena.play.forfeits import Forfeits
from skipbo_agents.arena.play.global_generators import seed_global_generators, seeded
from skipbo_agents.arena.play.task import Traits
from skipbo_agents.copies import OURS, copy_of, is_library_file
from skipbo_agents.drivers import BatchDriver, CallError, MoveLog
from skipbo_agents.errors import describe
from skipbo_agents.execution.process import own_pipes
from skipbo_agents.loading import code, maker
from skipbo_agents.loading.sources import home
from skipbo_agents.loading.spec import Spec
from skipbo_agents.programs.program import PROTOCOL, Message
from skipbo_agents.protocols import check_table, for_one_seat, is_batched
from skipbo_env import Rules, SkipBoError, View
from skipbo_env.batch.game_batch import blank_batch
from skipbo_env.kernel_access import states_of
from skipbo_env.kernels import many
from skipbo_env.kernels.jit import cache_folder, on_compiling
from skipbo_env.kernels.state import STATE


class Setup(NamedTuple):
    """What comes with each hello. The agent is then made anew, as it would be in a new process."""

    agent: Spec | bytes
    rules: Rules
    match: bool
    load_seed: int
    games: int  # at once
    stacks: float  # seconds after which a call prints where it is, or 0
    refuses_misfit: bool = True


class Host:
    def __init__(self, output: IO[bytes]) -> None:
        self._output, self._lock = output, threading.RLock()
        self._make: Callable[[], Any] | None = None
        self._players: dict[int, Any] = {}  # by game
        self._coming: dict[int, Any] = {}

    def tell(self, message: Message) -> None:
        with self._lock:
            self._output.write(json.dumps(message).encode() + b"\n")
            self._output.flush()

    def hello(self, message: Message, content: bytes) -> None:
        setup = self.setup = pickle.loads(content)
        try:
            with seeded(setup.load_seed):
                self._make = self._make or self._maker(setup.agent)
            with seeded(setup.load_seed):
                agent = self._agent = self._make()
                if setup.refuses_misfit:
                    check_table(agent, setup.rules)
            traits = Traits.of(agent)._replace(together=is_batched(agent))
            copies = [copy_of(agent) for _ in range(min(setup.games, traits.games) - 1)]
            self._idle = [*copies, for_one_seat(agent)]
            self.tell({"protocol": PROTOCOL, **traits._asdict()})
        except BaseException as error:
            known = isinstance(error, SkipBoError)
            self.tell({"protocol": PROTOCOL, "error": str(error) if known else describe(error)})

    def _maker(self, agent: Spec | bytes) -> Callable[[], Any]:
        if isinstance(agent, bytes):
            return partial(pickle.loads, agent)
        _report_files([home(agent), Path.cwd()], self.tell)
        if agent.kind in ("file", "module"):
            sys.argv, sys.path[:0] = [agent.source], [str(home(agent))]
            code.find(agent, as_main=True)
            return maker(agent)
        made = maker(agent)()
        return lambda: made

    def start(self, message: Message, content: bytes) -> None:
        game, self._seed = message["game"], message["shared_seed"]
        seed_global_generators(self._seed)
        self._players[game] = self._idle.pop(), message["seat"]
        self.tell({"game": game, **replies.reset(self._players[game][0], message["seed"])})

    def act(self, message: Message, content: bytes) -> None:
        game = message["game"]
        player, seat = self._players[game]
        view = View(self.setup.rules, np.ndarray(1, STATE, bytearray(content)), seat)
        self._coming[game] = replies.act(player, view, lambda m: self.tell({"game": game, **m}))

    def end(self, message: Message, content: bytes) -> None:
        self._idle.append(self._players.pop(message["game"])[0])
        if coming := self._coming.pop(message["game"], None):
            coming.cancel()

    def start_batch(self, message: Message, content: bytes) -> None:
        seats, seeds = np.frombuffer(content, np.int64).reshape(2, -1)
        seed_global_generators(message["shared_seed"])
        games = blank_batch(len(seats), self.setup.rules, self.setup.match)
        self._states, self._log = states_of(games), MoveLog(len(seats))
        self._forfeits = Forfeits(self._states)
        self._driver = BatchDriver(self._agent, games, self._forfeits, self._log)
        seated = seats[:, None] == np.arange(self.setup.rules.players)
        self._driver.sit_down(np.arange(len(seats)), seated, seated * seeds[:, None])
        reply: Message = {}
        try:
            self._driver.restart(message["seed"])
        except CallError as failure:
            reply = replies.as_reply(failure.cause)
        self.tell({"game": message["game"], **reply})

    def act_batch(self, message: Message, content: bytes) -> None:
        rows, faults = np.array(message["rows"], np.int64), self._forfeits.faults
        many.scatter(self._states, rows, np.frombuffer(content, STATE))
        self._log.lengths[:] = 0
        self._log.actions[rows, 0] = 0
        self._driver.move(rows)
        failed = {row: replies.as_reply(faults.pop(row)[1]) for row in list(faults)}
        actions = self._log.actions[rows, 0].tobytes().hex()
        self.tell({"game": message["game"], "actions": actions, "faults": failed})


def _report_files(folders: list[Path], tell: Callable[[Message], None]) -> None:
    """From now on, tell the referee of each file of the user's own that is opened."""
    ours = [Path(str(sys.modules[name].__file__)).parent for name in OURS if name in sys.modules]
    ours += [ours[1].parents[1] / "train" / "skipbo_train", *filter(None, [cache_folder()])]
    seen: set[tuple[str, bool]] = set()

    def hook(event: str, details: tuple[Any, ...]) -> None:
        if event != "open" or isinstance(details[0], int):
            return
        name, writes = os.path.abspath(os.fsdecode(details[0])), bool(details[2] & 3)
        if (name, writes) in seen or ("__pycache__" in name and (writes or name[-4:] != ".pyc")):
            return
        seen.add((name, writes))
        with suppress(ValueError):
            name = source_from_cache(name) if name.endswith(".pyc") else name
        file = Path(name)
        folder = next(filter(file.is_relative_to, folders), None)
        if folder and not is_library_file(file) and not any(map(file.is_relative_to, ours)):
            place = file.relative_to(folder).as_posix()
            if "/." not in f"/{place}":
                tell({"type": "wrote" if writes else "read", "file": place})

    sys.addaudithook(hook)


def main() -> None:
    messages, output = own_pipes()
    host = Host(output)
    on_compiling(*(partial(host.tell, {"type": "compiling", "now": now}) for now in (True, False)))
    faulthandler.enable()
    for line in messages:
        message = json.loads(line.decode())
        content = messages.read(message.get("size", 0))
        if stacks := message["type"] != "hello" and host.setup.stacks:
            faulthandler.dump_traceback_later(stacks)
        getattr(host, message["type"])(message, content)
        if stacks:
            faulthandler.cancel_dump_traceback_later()
