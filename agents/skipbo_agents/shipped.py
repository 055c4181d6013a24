"""The agents that come with the package, from the weakest to the strongest.

A name here means the same moves for ever. A stronger successor gets a line of its own.
"""

from pathlib import Path
from typing import NamedTuple

TRAINED = Path(__file__).parent / "trained"
PPO = TRAINED / "ppo.safetensors"


class Shipped(NamedTuple):
    made_from: str | Path
    """Its weights file, or "module:Class" within this package."""
    idea: str
    versioned: str = ""
    """Its second name, if it was released without a version in the first."""


SHIPPED = {
    "random": Shipped("bots.random:Random", "Picks uniformly among the legal actions"),
    "greedy": Shipped("bots.greedy:Greedy", "Plays every number that fits; the fixed baseline"),
    "blocker": Shipped("bots.blocker:Blocker", "Also keeps the next opponent from their stock"),
    "planner": Shipped("bots.planner:Planner", "Searches the whole turn, and scores it by a rule"),
    "ppo": Shipped(PPO, "A network that scores each move, from self-play PPO", "ppo-v1"),
    "champion": Shipped(
        "champion:Champion", "Searches the turn with a learned value; has levels", "champion-v1"
    ),
    "champion-v2": Shipped(
        TRAINED / "champion-v2.safetensors", "The champion, trained on; it also plays for the match"
    ),
}

# A file or folder that has one of these names doesn't hide the agent. It does hide any later
# one, since a user's run may have had that name first.
RESERVED = ("random", "greedy", "blocker", "planner", "ppo", "champion")


def versioned_name(name: str) -> str:
    return SHIPPED[name].versioned or name


def names() -> dict[str, str]:
    """Every name of a shipped agent, and the agent's key in `SHIPPED`."""
    return {alias: name for name in SHIPPED for alias in (name, versioned_name(name))}
