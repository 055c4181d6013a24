"""From a name, a path or a live object to an agent."""

import inspect
import os
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from pathlib import Path
from pkgutil import resolve_name
from typing import Any, cast

from skipbo_agents.errors import AgentError, describe
from skipbo_agents.loading import code
from skipbo_agents.loading.spec import GivenName, Spec, parse
from skipbo_agents.loading.stored import load_weights, torch_loader
from skipbo_agents.programs.agent import command_agent
from skipbo_agents.protocols import Agent, BatchAgent, FunctionAgent, needs_act
from skipbo_agents.shipped import SHIPPED
from skipbo_env.base.errors import SkipBoError, shorten

__all__ = ["Agent", "AgentError", "as_agent", "load"]


def load(spec: str | os.PathLike[str]) -> Agent:
    """A new agent from a name, a run's folder, weights, `file.py:Class` or `cmd:COMMAND`.

    Arguments are literals: `champion(level=2)`, `runs/a(sample=True)`. All but names and weights
    run code when they are loaded.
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
    if spec.kind == "command":
        return lambda: command_agent(spec.name, spec.args)
    if spec.kind not in ("file", "module"):
        make = _our_maker(spec)
        return lambda: _named(_adapt(_call(make, spec.name, *spec.args, **spec.kwargs)), spec)
    found = code.find(spec)
    if _makes_agents(found, spec):
        return partial(_made_by, found, spec)
    if spec.args or (spec.kwargs and not inspect.isfunction(found)):
        raise AgentError(f"{spec.attribute} is already an agent; leave out the arguments")
    return lambda: _named(_adapt(partial(found, **spec.kwargs) if spec.kwargs else found), spec)


def _made_by(make: Callable[..., Any], spec: Spec) -> Agent:
    if (made := _call(make, spec.name, *spec.args, **spec.kwargs)) is None:
        raise AgentError(
            f"{spec.attribute} takes no view and returns no agent; "
            f"write def {spec.attribute}(view), and return a move"
        )
    return _named(_adapt(made), spec)


def _our_maker(spec: Spec) -> Callable[..., Any]:
    if spec.kind == "zip":
        return partial(torch_loader("zip"), Path(spec.source))
    source = SHIPPED[spec.source].made_from if spec.kind == "shipped" else spec.source
    if spec.kind == "weights" or isinstance(source, Path):
        return partial(load_weights, Path(source))
    return cast(Callable[..., Any], resolve_name(f"skipbo_agents.{source}"))


def _named(agent: Any, spec: Spec) -> Agent:
    """Name it as it was asked for, unless the user's code has named it."""
    ours = spec.kind not in ("file", "module") or isinstance(agent, FunctionAgent)
    if ours or not hasattr(agent, "name"):
        with suppress(AttributeError, TypeError, ValueError):  # it takes no new attributes
            agent.name = GivenName(spec.full_name)
    return cast(Agent, agent)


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
        raise AgentError(f"can't make {name}: {describe(error)}") from error


def _adapt(given: Any) -> Agent:
    if needs_act(given):
        return BatchAgent(given)
    if callable(getattr(given, "act", None)):
        return cast(Agent, given)
    if hasattr(given, "predict") and hasattr(given, "observation_space"):  # a model, or its policy
        return cast(Agent, torch_loader("sb3_model")(given))
    if callable(given):
        return FunctionAgent(given)
    raise AgentError(
        f"{shorten(given)} is not an agent; give it a method act(view), "
        "or an `observation` and a method act_batch(observations, masks)"
    )
