"""`SkipBo-v0` as a native Gymnasium vector environment, which `gymnasium.make_vec` gives."""

from typing import Any

import gymnasium
import numpy as np
from gymnasium.vector.utils import batch_space

from skipbo_agents.envs.versus import VersusBatch
from skipbo_env.checks import one_of, seed_or_random
from skipbo_env.display import RENDER_FPS, RENDER_MODES, Display
from skipbo_env.kernels.actions import ACTIONS, PASS
from skipbo_env.kernels.state import Array
from skipbo_env.options import start_position

NEXT_STEP, SAME_STEP = "NextStep", "SameStep"


def _mode(name: str) -> Any:
    """Gymnasium 1.0 has no names for the modes."""
    return getattr(gymnasium.vector, "AutoresetMode", str)(name)


class SkipBoVectorEnv(gymnasium.vector.VectorEnv[Any, Any, Any]):
    """`SkipBo-v0` many times over, in one batch. The options are `VersusBatch`'s."""

    metadata = {  # noqa: RUF012
        "render_modes": list(RENDER_MODES),
        "render_fps": RENDER_FPS,
        "autoreset_mode": _mode(NEXT_STEP),
    }

    def __init__(
        self,
        num_envs: int = 1,
        opponents: Any = "greedy",
        *,
        autoreset_mode: Any = NEXT_STEP,
        render_mode: str | None = None,
        render_view: int | str | None = None,
        **options: Any,
    ) -> None:
        name = getattr(autoreset_mode, "value", autoreset_mode)
        self._same_step = one_of("autoreset_mode", name, (NEXT_STEP, SAME_STEP)) == SAME_STEP
        self.metadata = {**self.metadata, "autoreset_mode": _mode(name)}
        self._batch = VersusBatch(num_envs, opponents, **options)
        self.rules, self.num_envs = self._batch.rules, len(self._batch)
        self._display = Display(render_mode, render_view, self.rules)
        self.render_mode = render_mode
        self.single_observation_space = self._batch.observation_space
        self.single_action_space = gymnasium.spaces.Discrete(ACTIONS)
        self.observation_space = batch_space(self.single_observation_space, self.num_envs)
        self.action_space = batch_space(self.single_action_space, self.num_envs)
        self._waiting = np.zeros(self.num_envs, bool)  # over, and dealt again in the next step

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Any, dict[str, Any]]:
        """One seed serves the whole batch. With `options["position"]`, every game starts there."""
        position = start_position(options, self.rules)
        self._batch.start(seed, games=None if position is None else [position] * self.num_envs)
        super().reset(seed=None if seed is None else seed_or_random(seed))
        self._waiting[:] = False
        return self._show()

    def step(self, actions: Any) -> tuple[Any, Array, Array, Array, dict[str, Any]]:
        batch = self._batch
        rewards, terminated, truncated = batch.play(actions)
        terminated[self._waiting] = truncated[self._waiting] = False
        over = terminated | truncated
        ending = self._ending(over) if over.any() else {}
        batch.restart((over if self._same_step else self._waiting).nonzero()[0])
        if not self._same_step:
            self._waiting = over
        observations, infos = self._show()
        return observations, rewards, terminated, truncated, infos | ending

    def _ending(self, over: Array) -> dict[str, Any]:
        """Gymnasium's infos have an array for each key, and `_key` says which rows count."""
        won = self._batch.won(np.arange(self.num_envs)) & over
        result = {"is_success": won, "_is_success": over.copy()}
        if not self._same_step:
            return result
        last = np.full(self.num_envs, None, object)
        for game in over.nonzero()[0].tolist():
            last[game] = self._batch.observe_one(game)
        return {"final_obs": last, "_final_obs": over, "final_info": result, "_final_info": over}

    def _show(self) -> tuple[Any, dict[str, Any]]:
        if self.render_mode == "human":
            self.render()
        infos = {"action_mask": self._masks(), "seat": self._batch.seats.copy()}
        infos |= {f"_{key}": np.ones(self.num_envs, bool) for key in infos}
        return self._batch.observe(), infos

    def _masks(self) -> Array:
        masks = self._batch.masks()
        masks[self._waiting, PASS] = 1  # that action is ignored, but a policy needs one to pick
        return masks

    def action_masks(self) -> Array:
        """By game, which actions are legal, as booleans."""
        return self._masks().view(np.bool_)

    def render(self) -> Any:
        frames = tuple(self._batch.show(game, self._display) for game in range(self.num_envs))
        return None if frames[0] is None else frames
