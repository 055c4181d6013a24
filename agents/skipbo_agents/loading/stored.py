"""From a weights file to the agent that it holds. A new kind of weights is a line in `KINDS`."""

from collections.abc import Callable
from functools import partial
from importlib.metadata import entry_points
from pathlib import Path
from typing import Any

import numpy as np

from skipbo_agents.errors import AgentError
from skipbo_agents.loading.spec import Spec
from skipbo_agents.networks import Network
from skipbo_agents.plane_network.network import PlaneNetwork
from skipbo_agents.weights import MAX_WEIGHT, WeightsError, read_weights
from skipbo_env.base.errors import SkipBoError, shorten, unknown
from skipbo_env.base.extras import require
from skipbo_env.kernels.state import Array


def _network(kind: Callable[..., Any], path: Path, *args: Any, **options: Any) -> Any:
    if args:
        raise AgentError(f"{path}: a network takes its option by name; write (sample=True)")
    tensors, metadata = read_weights(path)
    try:
        return kind(tensors, metadata, **options)
    except SkipBoError as error:
        raise WeightsError(f"{path}: {error}") from None


def _value(path: Path, *args: Any, **options: Any) -> Any:
    from skipbo_agents.champion import Champion  # late, so that a network loads without it

    if len(args) > 1 or "weights" in options:
        raise AgentError(
            f"{path}: a champion's weights take a level and an aim; write (level=2, aim='round')"
        )
    return partial(Champion, weights=path)(*args, **options)


def _torch_policy(path: Path, **options: Any) -> Any:
    return torch_loader("torch_policy")(path, **options)


_USERS_OWN = "torch_policy"
# What makes the agent, from the file's path and the arguments that the user wrote after it.
KINDS: dict[str, Callable[..., Any]] = {
    "network": partial(_network, Network),
    "plane_network": partial(_network, PlaneNetwork),
    "value": _value,
    _USERS_OWN: _torch_policy,
}


def runs_code(spec: Spec) -> bool:
    """Whether loading the agent runs a user's code."""
    if spec.kind != "weights":
        return spec.kind not in ("shipped", "llm")
    return read_weights(spec.source)[1].get("kind") == _USERS_OWN


def load_weights(path: Path, /, *args: Any, **options: Any) -> Any:
    tensors, metadata = read_weights(path)
    name = metadata.get("kind")
    if name == "checkpoint":
        raise WeightsError(f"{path} is a checkpoint, not an agent; give the run's folder")
    if not isinstance(name, str) or name not in KINDS:
        raise WeightsError(f"{path}: {unknown('kind of weights', name, KINDS)}")
    for layer, array in tensors.items():
        if not _usable(array, name):
            raise WeightsError(
                f"{path}: {shorten(layer)} holds values that are not finite floats below "
                f"{MAX_WEIGHT:,}; train again with a lower rate"
            )
    return KINDS[name](path, *args, **options)


def _usable(array: Array, kind: str) -> bool:
    """A user's policy may keep counters. A champion's bytes are scaled and checked when read."""
    if kind == _USERS_OWN or (kind == "value" and array.dtype == np.int8):
        return bool(np.isfinite(array).all())
    return array.dtype.kind == "f" and bool((np.abs(array) < np.float32(MAX_WEIGHT)).all())


def torch_loader(name: str) -> Callable[..., Any]:
    """A loader that needs torch. `skipbo_train` provides them, since we may not import it."""
    require("train")
    for point in entry_points(group="skipbo.loaders", name=name):
        loader: Callable[..., Any] = point.load()
        return loader
    raise AgentError(f"the {name} loader is not registered; install skipbo again with pip")
