"""`SkipBo-v0` as a native Gymnasium vector environment, which `gymnasium.make_vec` gives."""

from collections.abc import Mapping
from typing import Any

import gymnasium
import numpy as np
from gymnasium.vector import AutoresetMode
from gymnasium.vector.utils import batch_space

from skipbo_agents.envs.attributes import RowAttributes, SharedBatch
from skipbo_agents.envs.single import seed_for_deals
from skipbo_agents.envs.versus import VersusBatch
from skipbo_env.base.checks import flag, one_of, seed_or_random
from skipbo_env.base.errors import IllegalMoveError, SkipBoError, shorten
from skipbo_env.envs.display import RENDER_FPS, RENDER_MODES
from skipbo_env.kernels.actions import ACTIONS, PASS
from skipbo_env.kernels.state import Array

NEXT_STEP, SAME_STEP, DISABLED = MODES = "NextStep", "SameStep", "Disabled"


class SkipBoVectorEnv(SharedBatch, gymnasium.vector.VectorEnv[Any, Any, Any]):
    """`SkipBo-v0` many times over, in one batch. The options are those of `SkipBo-v0`."""

    metadata = {  # noqa: RUF012
        "render_modes": list(RENDER_MODES),
        "render_fps": RENDER_FPS,
        "autoreset_mode": AutoresetMode.NEXT_STEP,
    }

    def __init__(
        self,
        num_envs: int = 1,
        opponents: Any = "greedy",
        *,
        seed: int | None = None,
        autoreset_mode: Any = NEXT_STEP,
        steady_info: bool = False,
        **options: Any,
    ) -> None:
        name = getattr(autoreset_mode, "value", autoreset_mode)
        self._autoreset = one_of("autoreset_mode", name, MODES)
        self.autoreset_mode = AutoresetMode(name)
        self.metadata = {**self.metadata, "autoreset_mode": self.autoreset_mode}
        self._steady = flag("steady_info", steady_info)
        super().reset(seed=seed_or_random(seed))  # Gymnasium's own choice would have 128 bits
        self.batch = VersusBatch(num_envs, opponents, self.np_random_seed, **options)
        self._attributes = RowAttributes(self)
        self.num_envs = len(self.batch)
        self.single_observation_space = self.batch.observation_space
        self.single_action_space = gymnasium.spaces.Discrete(ACTIONS)
        self.observation_space = batch_space(self.single_observation_space, self.num_envs)
        self.action_space = batch_space(self.single_action_space, self.num_envs)
        self._waiting = np.zeros(self.num_envs, bool)  # ended, and not yet dealt again

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Any, dict[str, Any]]:
        """One seed serves the whole batch. The options are `position` and `reset_mask`."""
        if isinstance(seed, list | tuple):
            raise SkipBoError(
                "the games are one batch, which takes one seed; for a seed each, "
                "pass vectorization_mode='sync' to make_vec"
            )
        positions, chosen = self.batch.positions(options), self._reset_mask(options)
        if chosen.all():
            self.batch.start(seed_for_deals(self, seed), positions)
            super().reset(seed=None if seed is None else int(seed))
        elif seed is not None:
            raise SkipBoError("a seed starts all the games anew; leave out seed or reset_mask")
        else:
            self.batch.masks()  # raises before the first reset, as the other rows hold no game
            self.batch.start(None, positions, chosen.nonzero()[0])
        self._waiting[chosen] = False
        return self._show({})

    def _reset_mask(self, options: Any) -> Array:
        given = options.get("reset_mask") if isinstance(options, Mapping) else None
        chosen = np.ones(self.num_envs, bool) if given is None else np.asarray(given)
        if chosen.dtype != bool or chosen.shape != (self.num_envs,):
            raise SkipBoError(f"reset_mask must be {self.num_envs} booleans, not {shorten(given)}")
        return chosen

    def step(self, actions: Any) -> tuple[Any, Array, Array, Array, dict[str, Any]]:
        batch, waiting = self.batch, self._waiting.nonzero()[0]
        if len(waiting) and self._autoreset == DISABLED:
            raise IllegalMoveError(
                f"game {waiting[0]} is over; call reset(options={{'reset_mask': ended}}) first"
            )
        if len(waiting) and batch.limit is not None:
            actions = self._legal_in(waiting, actions)
        rewards, terminated, truncated = batch.play(actions)
        rewards[waiting] = terminated[waiting] = truncated[waiting] = 0
        over = terminated | truncated
        ending = self._ending(over) if self._steady or over.any() else {}
        if self._autoreset == SAME_STEP:
            batch.restart(over.nonzero()[0])
        else:
            batch.restart(waiting)
            self._waiting = over
        observations, infos = self._show(ending)
        return observations, rewards, terminated, truncated, infos

    def _legal_in(self, waiting: Array, actions: Any) -> Any:
        """A game that the step limit ended could go on, and would forfeit on an ignored action."""
        legal = self.batch.masks().argmax(axis=1)
        given = np.asarray(actions) if hasattr(actions, "__array__") else np.array(actions, object)
        if given.shape != legal.shape:
            return actions
        given = given.copy()
        given[waiting] = legal[waiting]
        return given

    def _ending(self, over: Array) -> dict[str, Any]:
        """Gymnasium's infos have an array for each key, and `_key` says which rows count."""
        result = {"is_success": self.batch.won() & over}
        if self._autoreset != SAME_STEP:
            return _marked(result, over | self._steady)
        last = np.full(self.num_envs, None, object)
        for row in over.nonzero()[0].tolist():
            last[row] = self.batch.observe_one(row)
        result |= {"action_mask": self.batch.masks(), "seat": self.batch.seats.copy()}
        return _marked({"final_obs": last, "final_info": _marked(result, over)}, over)

    def _show(self, ending: dict[str, Any]) -> tuple[Any, dict[str, Any]]:
        if self.render_mode == "human":
            self.render()
        infos = {"action_mask": self._masks(), "seat": self.batch.seats.copy()}
        if self._steady and not ending:
            ending = self._ending(np.zeros(self.num_envs, bool))
        return self.batch.observe(), _marked(infos, np.ones(self.num_envs, bool)) | ending

    def _masks(self) -> Array:
        masks, waiting = self.batch.masks(), self._waiting.nonzero()[0]
        if len(waiting):  # their actions are ignored, but a policy needs one to pick
            masks[waiting, PASS] |= ~masks[waiting].any(axis=1)
        return masks

    def action_masks(self) -> Array:
        """By game, which actions are legal, as booleans."""
        return self._masks().view(np.bool_)

    def render(self) -> Any:
        frames = tuple(map(self.batch.show, range(self.num_envs)))
        return None if frames[0] is None else frames

    def call(self, name: str, *args: Any, **kwargs: Any) -> tuple[Any, ...]:
        """As in `SyncVectorEnv`: each game's result of a method, or its value of an attribute."""
        values = self._attributes.get(self._attributes.all, name)
        if name == "opponents" or not callable(values[0]):  # an agent may be a function
            return tuple(values)
        return tuple(self._attributes.call(name, self._attributes.all, *args, **kwargs))

    def get_attr(self, name: str) -> tuple[Any, ...]:
        return self.call(name)

    def set_attr(self, name: str, values: Any) -> None:
        """As in `SyncVectorEnv`: a list or a tuple holds a value for each game."""
        if not isinstance(values, list | tuple):
            self._attributes.set(self._attributes.all, name, values)
            return
        if len(values) != self.num_envs:
            raise SkipBoError(
                f"there are {self.num_envs} games and {len(values)} values; give one for each "
                "game, or one for all that is not a list"
            )
        for value in {id(value): value for value in values}.values():
            self._attributes.set(np.flatnonzero([one is value for one in values]), name, value)


def _marked(infos: dict[str, Any], rows: Array) -> dict[str, Any]:
    return infos | {f"_{key}": rows.copy() for key in infos}
