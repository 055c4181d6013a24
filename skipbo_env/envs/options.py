"""The `options` of an environment's `reset`, and those that only its constructor takes."""

from collections.abc import Mapping
from difflib import get_close_matches
from typing import Any

from skipbo_env.base.errors import SkipBoError, shorten, unknown
from skipbo_env.game import Game, Match
from skipbo_env.rules.options import OPTIONS

CONSTRUCTOR_OPTIONS = (
    *OPTIONS,
    *("rules", "preset", "observation", "reward", "match", "pad_seats", "illegal", "mask"),
    *("dtype", "render_view", "steady_info", "max_episode_steps", "autoreset_mode"),
)


def start_position(options: Mapping[str, Any] | None) -> Game | Match | None:
    """The game that `options["position"]` gives, if any."""
    if options is None:
        return None
    if not isinstance(options, Mapping) or "seats" in options:
        raise SkipBoError(f'pass options={{"position": ...}}, not {shorten(options)}')
    # Wrappers and checkers pass options of their own, so refuse only what is meant for us.
    for key in options:
        if key in (*CONSTRUCTOR_OPTIONS, "opponents"):
            raise SkipBoError(f"{key} is no option of reset; pass it when you make the environment")
        if key == "seed":
            raise SkipBoError("the seed is not an option; call reset(seed=...)")
        if key != "position" and get_close_matches(str(key).lower(), ["position"], cutoff=0.8):
            raise SkipBoError(unknown("option", key, ["position"]))
    position = options.get("position")
    if position is None or isinstance(position, Game | Match):
        return position
    return Game.from_dict(position)
