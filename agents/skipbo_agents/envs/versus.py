"""Many games, each with one learner in a random seat against opponents."""

import warnings
from collections.abc import Mapping, Sequence
from math import prod
from typing import Any

import numpy as np
from gymnasium.spaces import Box, Space

from skipbo_agents.envs import kernels
from skipbo_agents.envs.lineup import SEEDS, Lineup
from skipbo_env.base.checks import env_seed, one_of, whole_number
from skipbo_env.base.errors import IllegalMoveError, SkipBoError
from skipbo_env.batch.game_batch import blank_batch, start_from
from skipbo_env.batch.rows import action_numbers, check_actions, masks_of
from skipbo_env.envs.display import Display
from skipbo_env.envs.options import start_position
from skipbo_env.game import Game, Match
from skipbo_env.game.legality import legal_number
from skipbo_env.kernel_access import game_on, states_of
from skipbo_env.kernels import lockstep, many
from skipbo_env.kernels.piles import LAYOUT, states_from_bytes
from skipbo_env.kernels.rewards import REWARDS
from skipbo_env.kernels.state import Array, States
from skipbo_env.observations import Encoder, Observation
from skipbo_env.rules import Rules, resolve_rules

Positions = Sequence[Game | Match | None]  # by game; None stands for a new deal
DTYPES = ("float32", "int8", "int16", "int32")
_NO_LIMIT = (None, -1)  # as `gymnasium.make` spells it


class VersusBatch:
    """One learner in each game. The other seats move between its actions.

    `opponents` is an agent for all other seats, a list with one for each seat in turn after the
    learner's, or a mapping from either (the list as a tuple) to its share of the games. An agent
    is anything that `as_agent` takes.

    A game whose episode has ended stays as it is until `restart`.
    """

    def __init__(
        self,
        games: int,
        opponents: Any = "greedy",
        seed: int | None = None,
        *,
        rules: Rules | None = None,
        observation: str | Observation = "planes",
        dtype: Any = None,
        reward: str = "win",
        match: bool = False,
        pad_seats: bool = False,
        illegal: str = "forfeit",
        max_episode_steps: int | None = None,
        render_mode: str | None = None,
        render_view: int | str | None = None,
        **options: Any,
    ) -> None:
        self.rules = resolve_rules(rules, options)
        self._encoder = Encoder(observation, self.rules, pad_seats)
        self.observation_space = typed_space(self._encoder, dtype)
        """The space of one game's observation."""
        self._dtype = self.observation_space.dtype
        self._reward = REWARDS.index(one_of("reward", reward, REWARDS))
        self._forfeits = one_of("illegal", illegal, ("forfeit", "raise")) == "forfeit"
        self.limit = None
        if max_episode_steps not in _NO_LIMIT:
            self.limit = whole_number("max_episode_steps", max_episode_steps, 1, 2**62)
        self.display = Display(render_mode, render_view, self.rules)
        size = prod(self.observation_space.shape or ()) * np.dtype(self._dtype).itemsize
        # The caller still holds the last observations while the next are made.
        self._games = blank_batch(games, self.rules, match, 2 * size)
        self._states, self._all = states_of(self._games), np.arange(games, dtype=np.int64)
        self.lineup = Lineup(opponents, self._games)
        self._paid = np.zeros(games)
        self._illegal = np.empty(games, bool)
        self._ready = self._warned = False
        self.seats = np.zeros(games, np.int64)
        """The learner's seat in each game."""
        self.lengths = np.zeros(games, np.int64)
        """The learner's actions so far in each game's episode."""
        self._reseed(env_seed(seed))

    def __len__(self) -> int:
        return len(self._all)

    def _reseed(self, seed: int) -> None:
        self._seed = np.array([seed], np.uint64)
        self._episodes = np.full(len(self), -1, np.int64)
        # For seats and agents' seeds. It is unrelated to the generator that deals.
        self._generator = np.random.Generator(np.random.SFC64(seed))
        self.lineup.restart(int(self._generator.integers(SEEDS)))

    @property
    def opponents(self) -> list[Any]:
        """By game: whom the learner is playing, as named in the constructor's `opponents`."""
        return self.lineup.met.copy()

    def positions(self, options: Any) -> Positions:
        """Where each game starts, by a reset's `options`: one dict, or a list with one each."""
        if not isinstance(options, list | tuple):
            return [start_position(options)] * len(self)
        if len(options) != len(self):
            raise SkipBoError(
                f"there are {len(self)} games and {len(options)} sets of options; "
                "give one dict for all, or a list with one for each"
            )
        return [start_position(one) for one in options]

    def start(
        self, seed: int | None = None, positions: Positions = (), games: Array | None = None
    ) -> None:
        """Start these games, or all. In a copy of a position the learner takes the seat to move."""
        games = self._all if games is None else games
        chosen = None if seed is None else env_seed(seed)
        given = {game: one for game, one in enumerate(positions) if one is not None}
        if given:
            placed, games = np.intersect1d(games, list(given)), np.setdiff1d(games, list(given))
            start_from(self._games, [given[game] for game in placed.tolist()], placed)
        if chosen is not None:
            self._reseed(chosen)
        if given:
            self._seat(placed, self._games.player[placed])
            earned = np.empty((len(placed), self.rules.players))
            many.write_earned(self._states, placed, self._reward, earned)
            self._paid[placed] = earned[np.arange(len(placed)), self.seats[placed]]
        self.restart(games)

    def play(self, actions: Any) -> tuple[Array, Array, Array]:
        """One action in each game, and the replies.

        Return the learner's rewards, and which games are terminated and which truncated.
        """
        states = self._ready_states()
        numbers = action_numbers(states, self._all, actions, strict=not self._forfeits)
        if kernels.mark_illegal(states, numbers, self._illegal):
            self._refuse(self._illegal.nonzero()[0], actions, numbers)
        kernels.move(states, numbers)
        self._ready = False  # until the opponents have moved: one of them may raise
        self.lineup.play()
        self._ready = True
        rewards = np.empty(len(self), np.float32)
        terminated, truncated = np.empty((2, len(self)), bool)
        kernels.settle(states, self.seats, self._reward, self._paid, rewards, terminated, truncated)
        self.lengths += 1
        if self.limit is not None:
            truncated |= (self.lengths >= self.limit) & ~terminated
        return rewards, terminated, truncated

    def _refuse(self, games: Array, actions: Any, numbers: Array) -> None:
        first = int(games[0])
        if not self._forfeits:
            check_actions(self._states, games, numbers[games])
        if not self._warned:
            self._warned = True
            try:
                legal_number(self._states[first : first + 1], actions[first])
            except IllegalMoveError as error:
                warnings.warn(f"{error}. {_MASK_ADVICE}", stacklevel=2)
        many.forfeit(self._states, games)

    def restart(self, games: Array) -> None:
        """Deal these games again, and play each up to the learner's first move."""
        self._ready = False
        # A round may end before that move. Seat 0 always gets one, so this loop ends.
        while len(games):
            lockstep.restart(self._states, games, self._seed, self._episodes)
            self._seat(games, self._generator.integers(self.rules.players, size=len(games)))
            self._paid[games] = 0
            self.lineup.play()
            games = games[self._games.is_over[games]]
        self._ready = True

    def _seat(self, games: Array, seats: Array) -> None:
        self.seats[games], self.lengths[games] = seats, 0
        self.lineup.draw(games, seats, self._generator)

    def observe(self) -> Any:
        return self._typed(self._encoder.many(self._ready_states(), self._all, self.seats))

    def observe_one(self, game: int) -> Any:
        state = self._ready_states()[game : game + 1]
        return self._typed(self._encoder.one(state, self.seats.item(game)))

    def _typed(self, observations: Any) -> Any:
        named = isinstance(self._encoder.observation, str)
        return observations.astype(self._dtype, copy=False) if named else observations

    def masks(self) -> Array:
        return masks_of(self._ready_states(), self._all)

    def won(self) -> Array:
        """By game: whether it is over, with the learner among its winners."""
        winners = self._states["match_winners" if self._games.match else "winners"]
        won: Array = (winners >> self.seats & 1).astype(bool)
        return won

    def game(self, game: int) -> Game | Match:
        """One game itself, which follows the batch. Read it freely, but step only a `copy()`."""
        return game_on(self.rules, self._ready_states()[game : game + 1], self._games.match)

    def show(self, game: int) -> Any:
        seat, seats = self.seats.item(game), range(self.rules.players)
        names = ["learner" if other == seat else f"seat {other}" for other in seats]
        return self.display.show(self.game(game), seat, names)

    def snapshot(self) -> dict[str, Array]:
        """Plain arrays from which `restore` goes on exactly. A plain agent's memory is left out."""
        generator = self._generator.bit_generator.state
        words = [
            *generator["state"]["state"].tolist(),
            generator["has_uint32"],
            generator["uinteger"],
        ]
        return {
            "layout": np.frombuffer(LAYOUT, np.uint8).copy(),
            "states": self._ready_states().view(np.uint8).copy(),
            "seeds": np.array([self._seed[0], self.lineup.shared_seed], np.uint64),
            "chance": np.array(words, np.uint64),
            "episodes": self._episodes.copy(),
            "seats": self.seats.copy(),
            "paid": self._paid.copy(),
            "agent_seeds": self.lineup.seeds.copy(),
            **self.lineup.memories(),
        }

    def restore(self, snapshot: Mapping[str, Array], opponents: Sequence[Any]) -> None:
        """Go on from the `snapshot()` and the `opponents` of a batch with the same options.

        If another release wrote it with an unknown layout of the state, its games are dealt anew.
        """
        self._seed[0], self._episodes[:] = snapshot["seeds"][0], snapshot["episodes"]
        self.lineup.restart(int(snapshot["seeds"][1]))
        *words, has_half, half = snapshot["chance"].tolist()
        self._generator.bit_generator.state = {
            "bit_generator": "SFC64",
            "state": {"state": np.array(words, np.uint64)},
            "has_uint32": has_half,
            "uinteger": half,
        }
        states = states_from_bytes(snapshot["states"], snapshot["layout"].tobytes())
        if states is None:
            self.restart(self._all)
            return
        self._states.view(np.uint8)[:] = states.view(np.uint8)
        self.seats[:], self._paid[:] = snapshot["seats"], snapshot["paid"]
        self.lineup.restore(opponents, self.seats, snapshot["agent_seeds"])
        self.lineup.restore_memories(snapshot)
        self._ready = True

    def _ready_states(self) -> States:
        if not self._ready:
            raise SkipBoError("no game is in play; call reset() first")
        return self._states


def typed_space(encoder: Encoder, dtype: Any) -> Space[Any]:
    """Floats by default: wrappers and buffers cut what they return to their space's type."""
    space = encoder.space
    if isinstance(encoder.observation, Observation):
        if dtype is not None:
            raise SkipBoError("your own observation has the type of its space; leave out dtype")
        return space
    assert isinstance(space, Box)
    usual = "int32" if encoder.observation == "features" else "float32"  # an embedding takes ints
    name = usual if dtype is None else getattr(dtype, "__name__", str(dtype))
    kind = np.dtype(one_of("dtype", name, DTYPES))
    if name != "float32":
        kind = np.promote_types(kind, space.low.dtype)  # int8 may be too small
    return Box(space.low.astype(kind), space.high.astype(kind), dtype=kind.type)


_MASK_ADVICE = (
    "The learner forfeits this game, and any other with an illegal action. Use the mask: with "
    "sb3-contrib, train MaskablePPO, call model.predict(observation, action_masks=...), and "
    "evaluate with MaskableEvalCallback, not EvalCallback"
)
