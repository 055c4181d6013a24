"""`SkipBo-v0`, the Gymnasium environment."""

from typing import Any

import gymnasium
import numpy as np

from skipbo_agents.envs.attributes import refuse_if_fixed
from skipbo_agents.envs.normalising import widen_space_of_new_wrapper
from skipbo_agents.envs.seeding import seed_for_deals
from skipbo_agents.envs.versus_one import VersusOne
from skipbo_env.base.checks import flag, seed_or_random
from skipbo_env.base.errors import IllegalMoveError
from skipbo_env.envs.display import RENDER_FPS, RENDER_MODES, Display
from skipbo_env.envs.options import start_position
from skipbo_env.game import Game, Match
from skipbo_env.kernels.actions import ACTIONS
from skipbo_env.kernels.state import Array
from skipbo_env.rules import Rules


class SkipBoEnv(gymnasium.Env[Any, Any]):
    """One learner against opponents, from a random seat. The options are `VersusBatch`'s.

    With `steady_info`, every `info` has `is_success`, and not only an episode's last.
    """

    metadata = {"render_modes": list(RENDER_MODES), "render_fps": RENDER_FPS}  # noqa: RUF012

    def __init__(
        self,
        opponents: Any = "greedy",
        *,
        steady_info: bool = False,
        render_mode: str | None = None,
        render_view: int | str | None = None,
        **options: Any,
    ) -> None:
        self._batch = VersusOne(opponents, **options)
        self._opponents, self._steady = opponents, flag("steady_info", steady_info)
        self._display = Display(render_mode, render_view, self.rules)
        self.observation_space = self._batch.observation_space
        self.action_space = gymnasium.spaces.Discrete(ACTIONS)
        self._over = False

    @property
    def render_mode(self) -> str | None:
        widen_space_of_new_wrapper()
        return self._display.mode

    @render_mode.setter
    def render_mode(self, mode: str | None) -> None:
        self._display.set_mode(mode)

    @property
    def rules(self) -> Rules:
        return self._batch.rules

    @property
    def opponents(self) -> Any:
        """As the constructor takes them. New ones play from the next deal on."""
        return self._opponents

    @opponents.setter
    def opponents(self, opponents: Any) -> None:
        self._batch.set_opponents(opponents)
        self._opponents = opponents

    @property
    def seat(self) -> int:
        """The learner's seat in this episode."""
        return self._batch.seat

    @property
    def game(self) -> Game | Match:
        """The round in play, or the match. Read it freely, but step only a `copy()`."""
        return self._batch.live_game(0)

    def set_wrapper_attr(self, name: str, value: Any, **options: Any) -> bool:
        if name not in vars(self):  # a subclass's own attribute stays settable
            refuse_if_fixed(name)
        return super().set_wrapper_attr(name, value, **options)

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Any, dict[str, Any]]:
        """With `options["position"]`, the learner takes the seat that is to move there."""
        position = start_position(options, self.rules)
        games = None if position is None else [position]
        self._batch.start(seed_for_deals(self, seed), games=games)
        super().reset(seed=None if seed is None else seed_or_random(seed))
        self._over = False
        return self._show()

    def step(self, action: Any) -> tuple[Any, float, bool, bool, dict[str, Any]]:
        """The learner's action, and all that the others do before its next."""
        if self._over:
            raise IllegalMoveError("the game is over; call reset()")
        reward, terminated, truncated = self._batch.play_one(action)
        observation, info = self._show()
        if terminated or truncated:
            self._over, info["is_success"] = True, self.seat in self.game.winners
        return observation, reward, terminated, truncated, info

    def _show(self) -> tuple[Any, dict[str, Any]]:
        if self._display.mode == "human":
            self.render()
        shown = self._batch.observe_with_info()
        if self._steady:
            shown[1]["is_success"] = False
        return shown

    def action_masks(self) -> Array:
        """Which actions are legal, as booleans, under the name that sb3-contrib looks for."""
        mask: Array = self._batch.mask().view(np.bool_)
        return mask

    def render(self) -> Any:
        """The table as the learner sees it, unless `render_view` says otherwise."""
        return self._batch.show(0, self._display)
