"""The PettingZoo environment."""

from collections.abc import Iterator, Mapping
from copy import deepcopy
from functools import cached_property
from typing import Any, ClassVar

import numpy as np
from gymnasium import spaces
from pettingzoo import AECEnv

from skipbo_env.base.checks import env_seed, one_of, whole_number
from skipbo_env.base.errors import IllegalMoveError, SkipBoError, unknown
from skipbo_env.batch.game_batch import blank_batch, start_from
from skipbo_env.envs.display import RENDER_FPS, RENDER_MODES, Display
from skipbo_env.envs.options import start_position
from skipbo_env.game import Game, Match
from skipbo_env.game.legality import Action, make_action, mask_of
from skipbo_env.kernels import lockstep, single
from skipbo_env.kernels.actions import ACTIONS, PASS
from skipbo_env.kernels.rewards import REWARDS, WIN
from skipbo_env.kernels.single import ILLEGAL, ROUND_OVER
from skipbo_env.kernels.state import Array
from skipbo_env.observations import Encoder, Observation, all_seeing, planes
from skipbo_env.rules import Rules, resolve_rules

_INT8, _INT64 = np.dtype(np.int8), np.int64


class SkipBoAEC(AECEnv):  # type: ignore[misc]
    """Skip-Bo for 2 to 6 agents. A turn is several actions in a row by one of them.

    The rules are a `Rules`, or its fields as keywords. The class checks order and bounds itself,
    since each of PettingZoo's wrappers would cost more than the step does.

    With `mask="info"` an observation is a plain array, and the mask is `info["action_mask"]`.
    `max_cycles` truncates an episode once each seat has had that many turns.
    """

    metadata: ClassVar[dict[str, Any]] = {
        "name": "skipbo_v0",
        "render_modes": list(RENDER_MODES),
        "render_fps": RENDER_FPS,
        "is_parallelizable": False,
    }

    def __init__(
        self,
        rules: Rules | None = None,
        *,
        observation: str | Observation = "planes",
        reward: str = "win",
        match: bool = False,
        pad_seats: bool = False,
        illegal: str = "raise",
        mask: str = "observation",
        max_cycles: int | None = None,
        render_mode: str | None = None,
        render_view: int | str | None = None,
        **options: Any,
    ) -> None:
        super().__init__()
        self._rules = resolve_rules(rules, options)
        self._encoder = Encoder(observation, self.rules, pad_seats)
        self._reward = REWARDS.index(one_of("reward", reward, REWARDS))
        self._forfeits = one_of("illegal", illegal, ("raise", "forfeit")) == "forfeit"
        self._display = Display(render_mode, render_view, self.rules)
        self._dealer = blank_batch(1, self.rules, match)
        self._planes = (self._encoder.space.shape or (0,))[0] if observation == "planes" else 0
        self._mask_in_info = one_of("mask", mask, ("observation", "info")) == "info"
        if max_cycles is not None:
            max_cycles = whole_number("max_cycles", max_cycles, 1, 2**62)
        self.max_cycles = max_cycles
        self.possible_agents = [f"player_{seat}" for seat in range(self.rules.players)]
        self._seats = {agent: seat for seat, agent in enumerate(self.possible_agents)}
        seen = self._encoder.space
        if not self._mask_in_info:
            seen = spaces.Dict(observation=seen, action_mask=spaces.Box(0, 1, (ACTIONS,), np.int8))
        self.observation_spaces = {agent: deepcopy(seen) for agent in self._seats}
        self.action_spaces: dict[str, spaces.Space[Any]] = {
            agent: spaces.Discrete(ACTIONS) for agent in self._seats
        }
        self.agents: list[str] = []
        self._game: Game | Match | None = None
        self._playing = False
        self._reseed(None)

    def _reseed(self, seed: int | None) -> None:
        self._seed = np.array([env_seed(seed)], np.uint64)
        self._episodes = np.array([-1], np.int64)

    def observation_space(self, agent: str) -> spaces.Space[Any]:
        return self.observation_spaces[one_of("agent", agent, self._seats)]

    def action_space(self, agent: str) -> spaces.Space[Any]:
        return self.action_spaces[one_of("agent", agent, self._seats)]

    @property
    def rules(self) -> Rules:
        return self._rules

    @property
    def render_mode(self) -> str | None:
        return self._display.mode

    @render_mode.setter
    def render_mode(self, mode: str | None) -> None:
        self._display.set_mode(mode)

    @property
    def np_random_seed(self) -> int:
        """The seed last given, or the one drawn. `reset` with it deals the same games again."""
        return int(self._seed[0])

    @cached_property
    def state_space(self) -> spaces.Box:
        return all_seeing.space(self._encoder.seats)

    @property
    def game(self) -> Game | Match:
        """The round in play, or the match. Read it freely, but step only a `copy()`."""
        if self._game is None:
            raise SkipBoError("no game is dealt yet; call reset() first")
        return self._game

    def reset(self, seed: int | None = None, options: Mapping[str, Any] | None = None) -> None:
        """Deal as `Game` deals this seed, or start from `options["position"]`.

        Without a seed, the next deal follows from the last seed given.
        """
        dealer, position = self._dealer, start_position(options)
        if position is not None:
            start_from(dealer, [position])
        if seed is not None:
            self._reseed(seed)
        if position is None:
            lockstep.restart(dealer._states, dealer._all, self._seed, self._episodes)
        self._game = dealer[0]
        self._states, self._playing = self._game._states, True
        self.agents = self.possible_agents.copy()
        self.agent_selection = self.agents[self._game.current_player]
        self._paid, self._turns = self._earned(), 0
        self.rewards = dict.fromkeys(self.agents, 0.0)
        self._cumulative_rewards = dict.fromkeys(self.agents, 0.0)
        self.terminations = dict.fromkeys(self.agents, False)
        self.truncations = dict.fromkeys(self.agents, False)
        self.infos: dict[str, dict[str, Any]] = {agent: {} for agent in self.agents}
        if self._mask_in_info:
            self._put_masks_in_infos()
        if self._display.mode == "human":
            self.render()

    def agent_iter(self, max_iter: int = 2**63) -> Iterator[str]:
        self._check_dealt()
        while self.agents and max_iter > 0:
            max_iter -= 1
            yield self.agent_selection

    def observe(self, agent: str) -> Any:
        """Any seat may look at any time. The mask is all 0 unless it is that seat's move."""
        seat = self._seats.get(agent)
        if seat is None or self._game is None:
            self._check_dealt()
            raise SkipBoError(unknown("agent", agent, self._seats))
        if self._planes:
            observation, mask = np.empty(self._planes, _INT8), np.empty(ACTIONS, _INT8)
            planes.write_with_mask(self._states, seat, observation, mask)
        else:
            observation, mask = self._encoder.one(self._states, seat), mask_of(self._states, seat)
        if self._mask_in_info:
            return observation
        return {"observation": observation, "action_mask": mask}

    def _put_masks_in_infos(self) -> None:
        self.infos = {
            agent: {"action_mask": mask_of(self._states, seat)}
            for agent, seat in self._seats.items()
        }

    def last(self, observe: bool = True) -> tuple[Any, float, bool, bool, dict[str, Any]]:
        if not self._playing:
            self._check_agents_left()
        agent = self.agent_selection
        return (
            self.observe(agent) if observe else None,
            self._cumulative_rewards[agent],
            self.terminations[agent],
            self.truncations[agent],
            self.infos[agent],
        )

    def step(self, action: Action | None) -> None:
        """An illegal action raises and changes nothing, or with `illegal="forfeit"` loses."""
        if not self._playing:
            self._retire(action)
            return
        number, mover = int(action) if type(action) is _INT64 else action, ILLEGAL
        if type(number) is int and 0 <= number <= PASS:  # the usual case, without one more call
            mover = single.step(self._states, number)
        if mover == ILLEGAL:
            mover = self._make_or_refuse(number)
        if mover == ROUND_OVER:
            mover = self._finish_round()
            self._finish_turn()
        elif self.max_cycles is not None and mover != self._seats[self.agent_selection]:
            self._finish_turn()
        if self._reward != WIN or not self._playing:  # `win` pays nothing before the end
            self._pay()
        self.agent_selection = self.possible_agents[mover]
        if self._mask_in_info:
            self._put_masks_in_infos()
        if self._display.mode == "human":
            self.render()

    def _make_or_refuse(self, action: object) -> int:
        try:
            return make_action(self._states, action)
        except IllegalMoveError:
            if not self._forfeits:
                raise
            self.game.forfeit(self.game.current_player)
            return ROUND_OVER

    def _finish_turn(self) -> None:
        self._turns += 1
        cycles = self._turns // self.rules.players
        if self._playing and self.max_cycles is not None and cycles >= self.max_cycles:
            self._playing = False
            self.truncations = dict.fromkeys(self.agents, True)

    def _finish_round(self) -> int:
        game = self.game
        self._states = game._states  # a match scores the round here, and deals the next
        if game.is_over:
            self._playing = False
            self.truncations = dict.fromkeys(self.agents, game.ending == "cut_off")
            self.terminations = dict.fromkeys(self.agents, game.ending != "cut_off")
        return game.current_player

    def _earned(self) -> list[float]:
        return [single.earned(self._states, seat, self._reward) for seat in self._seats.values()]

    def _pay(self) -> None:
        before, self._paid = self._paid, self._earned()
        self.rewards = {name: self._paid[seat] - before[seat] for name, seat in self._seats.items()}
        self._cumulative_rewards[self.agent_selection] = 0.0
        self._accumulate_rewards()

    def _retire(self, action: Action | None) -> None:
        self._check_agents_left()
        if action is not None:
            raise IllegalMoveError(
                f"the game is over, so the only action left to {self.agent_selection} is None"
            )
        self._was_dead_step(None)

    def _check_dealt(self) -> None:
        _ = self.game

    def _check_agents_left(self) -> None:
        self._check_dealt()
        if not self.agents:
            raise SkipBoError("the game is over and every agent has left; call reset()")

    def state(self) -> Array:
        """The all-seeing state, hidden cards included, for a centralised critic."""
        state: Array = all_seeing.encode_states(self.game._states, self._encoder.seats)[0]
        return state

    def render(self) -> Any:
        """The table as the selected agent sees it, unless `render_view` says otherwise."""
        game = self.game
        return self._display.show(game, self._seats[self.agent_selection], self.possible_agents)

    def close(self) -> None:
        """There is nothing to release."""


env = SkipBoAEC
