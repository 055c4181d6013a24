"""What a folder remembers of an agent, so that `--resume` knows whether it has changed.

A shipped agent is known by its versioned name, however it was given. Others of our own classes
are known by their weights, and a user's by their code: never by our code, or by where a file is.
"""

import dis
import hashlib
import inspect
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any

from skipbo_agents.arena.play.agent_files import agent_files, data_files
from skipbo_agents.arena.play.entry import Entry
from skipbo_agents.arena.play.global_generators import global_generators_kept
from skipbo_agents.arena.storage.fingerprint import attributes, fingerprint
from skipbo_agents.compiled import CompiledAgent
from skipbo_agents.errors import AgentError
from skipbo_agents.loading import maker
from skipbo_agents.loading.spec import Spec, parse
from skipbo_agents.loading.stored import KINDS
from skipbo_agents.networks import Network
from skipbo_agents.plane_network.network import PlaneNetwork
from skipbo_agents.protocols import BatchAgent, FunctionAgent
from skipbo_agents.shipped import SHIPPED, versioned_name
from skipbo_agents.weights import read_weights
from skipbo_env.files import read_text

PREFIX = "sha256:"  # the first release's hashes have none
_OPTIONS = {"level": 1, "sample": False}  # of our own agents, with their defaults
_PLUG_INS = ("observation", "policy")  # the keys of a recipe that may name code which plays

_Ours = CompiledAgent | Network | PlaneNetwork


def identify(entry: Entry) -> str:
    """A shipped agent's versioned name with its options, or else a hash."""
    spec = entry.spec
    if spec is not None and not _is_ours(spec):
        return PREFIX + _files_hash(spec)
    agent: Any = entry.live if spec is None else maker(spec)()
    if not _is_one_of_ours(agent):
        with global_generators_kept(), suppress(Exception):
            agent.reset(0)  # its memory of the last game is no change
    return _shipped_name(agent) or PREFIX + fingerprint(agent, _summary)


def data_hashes(entry: Entry) -> dict[str, str]:
    """The other files that the agent's code seems to read, by the name that it has for each."""
    files = {} if entry.spec is None else data_files(entry.spec)
    return {name: _file_hash(path) for name, path in files.items()}


def _is_ours(spec: Spec) -> bool:
    """Whether making it runs none of the user's code."""
    if spec.kind != "weights":
        return spec.kind == "shipped"
    kind = KINDS.get(str(read_weights(spec.source)[1].get("kind")))
    return kind is None or not kind.runs_code


def _files_hash(spec: Spec) -> str:
    files = agent_files(spec)
    named = {place.partition(".")[0] for place in files}
    given = [*enumerate(spec.args), *sorted(spec.kwargs.items())]
    arguments = [(key, None if f"argument-{key}" in named else value) for key, value in given]
    contents = {
        "main" if path == Path(spec.source) else place: _file_hash(path)
        for place, path in files.items()
    }
    module = spec.source if spec.kind == "module" else ""
    plug_ins = list(map(_files_hash, _plug_ins(spec)))
    return fingerprint((sorted(contents.items()), module, spec.attribute, arguments, plug_ins))


def _plug_ins(spec: Spec) -> Iterator[Spec]:
    recipe = read_weights(spec.source)[1].get("recipe") if spec.kind == "weights" else None
    for key in _PLUG_INS if isinstance(recipe, Mapping) else ():
        if ":" in (text := str(recipe.get(key))):  # type: ignore[union-attr]
            yield parse(text)


def _file_hash(path: Path) -> str:
    if path.suffix.lower() == ".py":  # whatever its encoding and line ends
        return hashlib.sha256(ascii(read_text(path).splitlines()).encode()).hexdigest()
    try:
        with open(path, "rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest()
    except OSError as error:
        raise AgentError(f"{path} can't be read: {error.strerror}") from None


def _is_one_of_ours(agent: object) -> bool:
    return isinstance(agent, _Ours) and _is_our_class(type(agent))


def _is_our_class(kind: type) -> bool:
    return kind.__module__.startswith("skipbo_agents.")


@cache
def _shipped() -> dict[str, Any]:
    return {versioned_name(name): maker(Spec("shipped", name))() for name in SHIPPED}


def _shipped_name(agent: Any) -> str | None:
    for name, shipped in _shipped().items() if _is_one_of_ours(agent) else ():
        alike = type(agent) is type(shipped) and not _added(agent)
        if alike and fingerprint(_weights(agent)) == fingerprint(_weights(shipped)):
            return Spec("shipped", name, kwargs=_options(agent), name=name).full_name
    return None


def _summary(value: Any) -> Iterable[object] | None:
    """Our agents and adapters count for what chooses their moves, and not for how we built them."""
    if type(value) is FunctionAgent:
        return ["function", value.function]
    if type(value) is BatchAgent:
        return ["batched", value.batched]
    if not isinstance(value, _Ours):
        return None
    if name := _shipped_name(value):
        return ["shipped", name]
    return [type(value), _weights(value), _options(value), _added(value)]


def _weights(agent: _Ours) -> object:
    if isinstance(agent, CompiledAgent):
        return agent._parameters
    tensors = sorted(agent.tensors.items())
    return tensors, agent.metadata.get("layers"), agent.observation, agent.pad_seats


def _options(agent: object) -> dict[str, Any]:
    values = {name: getattr(agent, name, usual) for name, usual in _OPTIONS.items()}
    return {name: value for name, value in values.items() if value != _OPTIONS[name]}


def _added(agent: object) -> list[tuple[str, object]]:
    """The attributes that a user's subclass or program has given it."""
    ours = _set_by_us(type(agent))
    return [(name, value) for name, value in attributes(agent) if name not in ours]


def _set_by_us(kind: type) -> set[str]:
    members = (one for base in filter(_is_our_class, kind.__mro__) for one in vars(base).values())
    steps = (step for one in filter(inspect.isfunction, members) for step in dis.Bytecode(one))
    return {"name", *(step.argval for step in steps if step.opname == "STORE_ATTR")}
