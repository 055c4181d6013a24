"""From a name, a path or a live object to an agent."""

import inspect
import os
from collections.abc import Callable
from functools import partial
from importlib.metadata import entry_points
from pathlib import Path
from typing import Any, cast

from skipbo_agents import shipped
from skipbo_agents.errors import AgentError
from skipbo_agents.loading import code
from skipbo_agents.loading.spec import Spec, parse
from skipbo_agents.protocols import Agent, BatchAgent, FunctionAgent, is_batched
from skipbo_env.errors import SkipBoError, shorten
from skipbo_env.extras import require

__all__ = ["Agent", "AgentError", "as_agent", "load"]


def load(spec: str | os.PathLike[str]) -> Agent:
    """A new agent from a name, a run's folder, a weights file, `file.py:Class` or `module:Class`.

    Arguments are literals: `champion(level=2)`. A `.zip` or a `.py` runs code when it is loaded.
    """
    if not isinstance(spec, str | os.PathLike):
        raise AgentError(f"load takes a name or a path, not {shorten(spec)}; see as_agent")
    return maker(parse(spec))()


def as_agent(given: object) -> Agent:
    """An agent from what `load` takes, an agent, a function of the view or a MaskablePPO model."""
    if isinstance(given, str | os.PathLike):
        return load(given)
    if isinstance(given, type):
        return _adapt(_call(given, given.__name__))
    return _adapt(given)


def maker(spec: Spec) -> Callable[[], Agent]:
    """Import what the spec needs, and return what makes its agent."""
    if spec.kind == "weights":
        from skipbo_agents.weights import load_agent

        return partial(load_agent, Path(spec.source))
    if spec.kind == "zip":
        return partial(torch_loader("zip"), Path(spec.source))
    found = shipped.maker(spec.source) if spec.kind == "shipped" else code.find(spec)
    if spec.kind == "shipped" or _makes_agents(found, spec):
        name = spec.attribute or spec.source
        return lambda: _adapt(_call(found, name, *spec.args, **spec.kwargs))
    if spec.args or (spec.kwargs and not inspect.isfunction(found)):
        raise AgentError(f"{spec.attribute} is already an agent; leave out the arguments")
    return partial(_adapt, partial(found, **spec.kwargs) if spec.kwargs else found)


def torch_loader(name: str) -> Callable[[Any], Agent]:
    """A loader that needs torch. `skipbo_train` provides them, since we may not import it."""
    require("train")
    for point in entry_points(group="skipbo.loaders", name=name):
        return cast(Callable[[Any], Agent], point.load())
    raise AgentError(f"the {name} loader is not registered; install skipbo again with pip")


def _makes_agents(found: Any, spec: Spec) -> bool:
    """A class does, and a function unless it still lacks an argument, which is then the view."""
    if not inspect.isfunction(found):
        return isinstance(found, type)
    try:
        inspect.signature(found).bind(*spec.args, **spec.kwargs)
    except TypeError:
        return False
    return True


def _call(make: Callable[..., Any], name: str, /, *args: Any, **kwargs: Any) -> Any:
    try:
        return make(*args, **kwargs)
    except SkipBoError:
        raise
    except (Exception, SystemExit) as error:
        raise AgentError(f"can't make {name}: {code.describe(error)}") from error


def _adapt(given: Any) -> Agent:
    if callable(getattr(given, "act", None)):
        return cast(Agent, given)
    if is_batched(given):
        return BatchAgent(given)
    if hasattr(given, "predict") and hasattr(given, "policy"):
        return torch_loader("sb3_model")(given)
    if callable(given):
        return FunctionAgent(given)
    raise AgentError(
        f"{shorten(given)} is not an agent; give it a method act(view), "
        "or an `observation` and a method act_batch(observations, masks)"
    )
