"""An agent as the arena holds it: a name, and the means to make it in any process."""

import os
import pickle
import uuid
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import lru_cache
from pathlib import Path
from tempfile import TemporaryDirectory

import cloudpickle

from skipbo_agents.errors import AgentError, describe
from skipbo_agents.execution.pool import Site
from skipbo_agents.loading import as_agent, maker
from skipbo_agents.loading.sources import Bundle, digest, named_files
from skipbo_agents.loading.spec import COMMAND, Spec, parse
from skipbo_agents.loading.stored import runs_code
from skipbo_agents.programs.agent import ProgramAgent
from skipbo_agents.protocols import Agent, is_ours, name_of
from skipbo_env.base.errors import shorten


@dataclass(frozen=True, eq=False)
class Entry:
    name: str
    spec: Spec | None = None
    is_program: bool = False
    """It is a user's code, which plays in processes of its own."""
    digests: Mapping[str, str] = field(default_factory=dict)  # of the files that the spec names
    bundle: Bundle | None = None  # on the way to another machine
    live: Agent | None = None
    pickled: bytes | None = None  # the live agent, on the way to another process
    token: str = field(default_factory=lambda: uuid.uuid4().hex)

    def sent_away(self) -> "Entry":
        """A live agent as another process can take it. Unless it is ours, it becomes a program."""
        if self.live is None:
            return self
        try:
            pickled = cloudpickle.dumps(self.live)
        except Exception as error:
            raise AgentError(
                f"{self.name} can't be sent to another process ({describe(error)}); give it as "
                "file.py:Class, or leave out workers, concurrency, move_time and scheduler"
            ) from error
        return replace(self, live=None, pickled=pickled, is_program=not is_ours(self.live))

    def for_cluster(self) -> "Entry":
        return replace(self, bundle=Bundle.of(self.spec)) if self.spec else self.sent_away()

    def spec_at(self, site: Site) -> Spec | None:
        """The spec by which it loads on this machine."""
        if self.bundle is not None:
            return _unpacked(self, site)
        if self.spec is not None and _digests(self.spec) != self.digests:
            raise AgentError(f"{self.name} changed while it was playing; evaluate a copy of it")
        return self.spec

    def agent_at(self, site: Site) -> Agent:
        """One that is no program, to play in this process."""
        return self.live if self.live is not None else _made(self, site)


@lru_cache(maxsize=32)
def _made(entry: Entry, site: Site) -> Agent:
    spec = entry.spec_at(site)
    agent: Agent = maker(spec)() if spec else pickle.loads(entry.pickled or b"")
    return agent


@lru_cache(maxsize=128)
def _unpacked(entry: Entry, site: Site) -> Spec | None:
    folder = site.enter_context(TemporaryDirectory(prefix="skipbo-", ignore_cleanup_errors=True))
    return entry.bundle.unpack(Path(folder)) if entry.bundle else None


def _digests(spec: Spec) -> dict[str, str]:
    return {word: digest(file) for word, file in named_files(spec).items()}


def enter(given: object, name: str | None = None) -> Entry:
    if isinstance(given, ProgramAgent) and given.name.startswith(COMMAND):
        given = given.name
    if not isinstance(given, str | os.PathLike):
        agent = as_agent(given)
        return Entry(name or name_of(agent), live=agent)
    spec = parse(given)
    return Entry(name or os.fspath(given).strip(), spec, runs_code(spec), _digests(spec))


def enter_all(agents: object) -> list[Entry]:
    return [enter(agent, name) for name, agent in listed(agents)]


def listed(agents: object) -> list[tuple[str | None, object]]:
    """The agents of a list, or those of a mapping with their names."""
    if isinstance(agents, Mapping):
        return [(str(name), agent) for name, agent in agents.items()]
    if isinstance(agents, str) or not isinstance(agents, Sequence):
        raise AgentError(f"give a list of agents, such as [agent, 'greedy'], not {shorten(agents)}")
    return [(None, agent) for agent in agents]


def require_distinct(names: Sequence[str]) -> None:
    for name in names:
        if names.count(name) > 1:
            raise AgentError(
                f"two agents are named {name}; give each once, or name them apart: NAME=AGENT"
            )
