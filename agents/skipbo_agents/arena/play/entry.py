"""An agent as the arena holds it: a name, and the means to make it in any process."""

import copy
import hashlib
import os
import threading
import uuid
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cache, partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, TypeVar

from skipbo_agents.arena.play.agent_files import agent_files, unpack
from skipbo_agents.arena.play.global_generators import seeded
from skipbo_agents.errors import AgentError
from skipbo_agents.execution.reaper import NoForkReturns
from skipbo_agents.loading import as_agent, maker
from skipbo_agents.loading.code import describe, pickled, unpickled
from skipbo_agents.loading.spec import Spec, parse
from skipbo_agents.protocols import Agent, is_batched, is_compiled, name_of
from skipbo_env.base.errors import SkipBoError, shorten

T = TypeVar("T")

_KEPT = 32  # makers that each thread remembers
_NOT_SENT = (
    ". A cluster gets only an agent's code and the files that its arguments name, so give each "
    "data file as an argument, and check its path"
)
_here = threading.local()


@dataclass(frozen=True, eq=False)
class Entry:
    name: str
    spec: Spec | None = None
    paths: Mapping[str, str] = field(default_factory=dict)  # where the user has the spec's files
    files_hash: str = ""
    files: Mapping[str, bytes] | None = None  # their contents, on the way to another machine
    live: Agent | None = None
    pickled: bytes | None = None  # the live agent, on the way to another process
    token: str = field(default_factory=lambda: uuid.uuid4().hex)

    @property
    def runs_code(self) -> bool:
        """Whether loading it runs a user's code, which then gets a process of its own."""
        return self.spec is not None and self.spec.kind in ("file", "module", "zip")

    @property
    def is_ours(self) -> bool:
        """Whether it is a shipped agent or plain weights, which need no watching."""
        return self.spec is not None and not self.runs_code

    def packed(self, for_cluster: bool) -> "Entry":
        """The entry as another process can take it."""
        if self.spec is not None:
            return replace(self, files=self._read()) if for_cluster else self
        try:
            return replace(self, live=None, pickled=pickled(self.live))
        except Exception as error:
            raise AgentError(
                f"{self.name} can't be sent to another process ({describe(error)}); give it as "
                "file.py:Class, or give only live and shipped agents and leave out workers, "
                "move_time and scheduler"
            ) from error

    def make(
        self, seats: int, taken: Sequence[Agent] = (), seed: int | None = None, alike: bool = True
    ) -> list[Agent]:
        """An agent for each of its seats. One with memory plays none but its own.

        `seed` starts the global generators for its module, and again for each seat if `alike`, or
        else for the first: the module runs only once in a process.
        """
        agents: list[Agent] = []
        with NoForkReturns():
            with seeded(seed):
                make: Callable[[], Any] = self._maker() if self.live is None else lambda: self.live
            for _ in range(seats):
                shared = agents and (is_compiled(agents[0]) or is_batched(agents[0]))
                with seeded(seed if alike or not agents else None):
                    agent = agents[0] if shared else make()
                    in_use = any(agent is other for other in (*taken, *agents))
                    agents.append(self._twin(agent) if in_use and _has_memory(agent) else agent)
        return agents

    def _twin(self, agent: Agent) -> Agent:
        try:
            return copy.deepcopy(agent)
        except Exception as error:
            raise AgentError(
                f"{self.name} needs a copy for each seat that it holds at once, in one game or "
                f"in several, and can't be copied ({describe(error)}); give it as file.py:Class"
            ) from error

    def _maker(self) -> Callable[[], Agent]:
        if self.spec is None:
            return self._unpickle
        makers: dict[str, Callable[[], Agent]] = vars(_here).setdefault("makers", {})
        if self.token not in makers:
            if len(makers) == _KEPT:
                del makers[next(iter(makers))]
            makers[self.token] = self._new_maker(self.spec)
        return makers[self.token]

    def _new_maker(self, spec: Spec) -> Callable[[], Agent]:
        folder = None
        if self.files:
            folder = TemporaryDirectory(prefix="skipbo-", ignore_cleanup_errors=True)
            spec = unpack(spec, self.files, Path(folder.name))
        elif self.files is None:
            self._read()
        make = self._with_own_paths(partial(maker, spec), folder)
        # A user's class is made anew for each chunk, or its state would depend on the workers.
        make = make if spec.kind in ("file", "module") else cache(make)
        return partial(self._with_own_paths, make, folder)

    def _with_own_paths(self, call: Callable[[], T], folder: TemporaryDirectory[str] | None) -> T:
        """An error names the user's files, and not their copies in the folder.

        The folder is deleted when the last maker that holds it is.
        """
        try:
            return call()
        except SkipBoError as error:
            if folder is not None:
                text = str(error)
                for place, path in self.paths.items():
                    text = text.replace(str(Path(folder.name, place)), path)
                text = text.replace(os.path.join(folder.name, "code", ""), "")
                if isinstance(error.__cause__, FileNotFoundError):
                    text += _NOT_SENT
                error.args = (text,)
            raise

    def _unpickle(self) -> Agent:
        try:
            agent: Agent = unpickled(self.pickled or b"")
        except Exception as error:
            raise AgentError(
                f"{self.name} can't be rebuilt in a worker ({describe(error)}); "
                "give it as file.py:Class"
            ) from error
        return agent

    def _read(self) -> dict[str, bytes]:
        files = _contents(self.paths)
        if _digest(files) != self.files_hash:
            raise AgentError(f"{self.name} changed while it was playing; evaluate a copy of it")
        return files


def enter(given: object, name: str | None = None) -> Entry:
    if not isinstance(given, str | os.PathLike):
        agent = as_agent(given)
        return Entry(name or name_of(agent), live=agent)
    spec = parse(given)
    paths = {place: str(path) for place, path in agent_files(spec).items()}
    return Entry(name or os.fspath(given).strip(), spec, paths, _digest(_contents(paths)))


def enter_all(agents: object) -> list[Entry]:
    """Entries from a list of agents, or from a mapping of names to agents."""
    if isinstance(agents, Mapping):
        return [enter(agent, str(name)) for name, agent in agents.items()]
    if isinstance(agents, str) or not isinstance(agents, Sequence):
        raise AgentError(f"give a list of agents, such as [agent, 'greedy'], not {shorten(agents)}")
    return [enter(agent) for agent in agents]


def require_distinct(names: Sequence[str]) -> None:
    for name in names:
        if names.count(name) > 1:
            raise AgentError(
                f"two agents are named {name}; give each once, or name them apart: NAME=AGENT"
            )


def _contents(paths: Mapping[str, str]) -> dict[str, bytes]:
    try:
        return {place: Path(paths[place]).read_bytes() for place in sorted(paths)}
    except OSError as error:
        raise AgentError(f"{error.filename} can't be read: {error.strerror}") from None


def _digest(files: Mapping[str, bytes]) -> str:
    return "".join(hashlib.sha256(content).hexdigest() for content in files.values())


def _has_memory(agent: Agent) -> bool:
    return hasattr(agent, "reset") and not is_compiled(agent) and not is_batched(agent)
