"""The agents that come with the package, from the weakest to the strongest."""

from collections.abc import Callable
from importlib import import_module
from pathlib import Path
from typing import Any, NamedTuple

PPO = Path(__file__).parent / "trained" / "ppo.safetensors"


class Shipped(NamedTuple):
    maker: str  # "module:name" within this package, imported only when it is asked for
    idea: str


SHIPPED = {
    "random": Shipped("bots.random:Random", "Picks uniformly among the legal actions"),
    "greedy": Shipped("bots.greedy:Greedy", "Plays every number that fits; the fixed baseline"),
    "blocker": Shipped("bots.blocker:Blocker", "Also keeps the next opponent from their stock"),
    "planner": Shipped("bots.planner:Planner", "Searches the whole turn, and scores it by a rule"),
    "ppo": Shipped("shipped:ppo", "A network that scores each move, from self-play PPO"),
    "champion": Shipped("champion:Champion", "Searches the turn with a learned value; has levels"),
}


def maker(name: str) -> Callable[..., Any]:
    module, attribute = SHIPPED[name].maker.split(":")
    made: Callable[..., Any] = getattr(import_module(f"skipbo_agents.{module}"), attribute)
    return made


def ppo() -> Any:
    from skipbo_agents.weights import load_agent

    return load_agent(PPO)
