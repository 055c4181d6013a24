"""The render modes that the environments share."""

import warnings
from typing import Any

from skipbo_env.base.checks import as_integer, one_of
from skipbo_env.base.errors import SkipBoError, shorten
from skipbo_env.game import Game, Match
from skipbo_env.render import render_image, render_text
from skipbo_env.rules import Rules

RENDER_MODES = ("ansi", "human", "rgb_array")
RENDER_FPS = 2
ALL_SEEING = "all_seeing"


class Display:
    """`view` is a seat, "all_seeing", or None for the seat that the environment chooses."""

    def __init__(self, mode: str | None, view: int | str | None, rules: Rules) -> None:
        self.set_mode(mode)
        self._all_seeing = isinstance(view, str) and view == ALL_SEEING
        self._seat = as_integer(view)
        if not (view is None or self._all_seeing or self._seat in range(rules.players)):
            raise SkipBoError(
                f"render_view must be a seat from 0 to {rules.players - 1} or {ALL_SEEING!r}, "
                f"not {shorten(view)}"
            )

    def set_mode(self, mode: str | None) -> None:
        self.mode = None if mode is None else one_of("render_mode", mode, RENDER_MODES)

    def show(self, game: Game | Match, seat: int, names: list[str] | None = None) -> Any:
        """Text for `ansi`, a picture for `rgb_array`; `human` prints the text."""
        if self.mode is None:
            modes = ", ".join(map(repr, RENDER_MODES))
            warnings.warn(f"render() needs a render_mode: one of {modes}", stacklevel=3)
            return None
        shown = game if self._all_seeing else game.view(seat if self._seat is None else self._seat)
        if self.mode == "rgb_array":
            return render_image(shown, names)
        if self.mode == "ansi":
            return render_text(shown, names)
        print(render_text(shown, names), end="\n\n")
        return None
