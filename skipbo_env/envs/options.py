"""The `options` of an environment's `reset`, and those that only its constructor takes."""

from collections.abc import Mapping
from difflib import get_close_matches
from typing import Any

from skipbo_env.base.errors import SkipBoError, shorten, unknown
from skipbo_env.game import Game, Match
from skipbo_env.rules import Rules
from skipbo_env.rules.lenient import tidy_name
from skipbo_env.rules.options import OPTIONS

# Rules that don't bear on where the cards lie. A position may leave them to the environment.
_OF_PLAY = [name for name, option in OPTIONS.items() if option.part != "deal"]

CONSTRUCTOR_OPTIONS = (
    *OPTIONS,
    *("rules", "preset", "observation", "reward", "match", "pad_seats", "illegal", "mask"),
    *("dtype", "render_view", "steady_info", "max_episode_steps", "autoreset_mode"),
)


def start_position(options: Mapping[str, Any] | None, rules: Rules) -> Game | Match | None:
    """The game that `options["position"]` gives, if any."""
    if options is None:
        return None
    if not isinstance(options, Mapping):
        raise SkipBoError(
            f'options must be a dict, as in {{"position": ...}}, not {shorten(options)}'
        )
    if "seats" in options:
        raise SkipBoError('these options are a position; pass options={"position": position}')
    # Wrappers and checkers pass options of their own, so refuse only what is meant for us.
    for key in options:
        if key in CONSTRUCTOR_OPTIONS:
            raise SkipBoError(f"reset can't change {key}; pass it when you make the environment")
        if key == "opponents":
            raise SkipBoError("reset can't change them; call set_wrapper_attr('opponents', ...)")
        if key == "seed":
            raise SkipBoError("the seed is not an option; call reset(seed=...)")
        if key != "position" and get_close_matches(str(key).lower(), ["position"], cutoff=0.8):
            raise SkipBoError(unknown("option", key, ["position"]))
    position = options.get("position")
    if position is None or isinstance(position, Game | Match):
        return position
    game = Game.from_dict(position)
    if game.rules == rules or game.rules.sides != rules.sides:
        return game
    ours = {name: getattr(rules, name) for name in _OF_PLAY}
    tidy = {tidy_name(key): value for key, value in position.items()}
    given = {tidy_name(key): value for key, value in tidy["rules"].items()}
    return Game.from_dict({**tidy, "rules": ours | given})
