"""Many games, each with one learner in a random seat against opponents."""

import warnings
from collections.abc import Mapping, Sequence
from math import prod
from typing import Any, NamedTuple

import numpy as np

from skipbo_agents.envs import kernels
from skipbo_agents.envs.lineup import SEEDS, Lineup
from skipbo_env.base.checks import one_of, seed_or_random
from skipbo_env.base.errors import IllegalMoveError, SkipBoError
from skipbo_env.batch.game_batch import GameBatch, blank_batch, start_from
from skipbo_env.batch.rows import action_numbers, check_actions, masks_of, row_number, row_numbers
from skipbo_env.envs.display import Display
from skipbo_env.game import Game, Match
from skipbo_env.game.legality import legal_number
from skipbo_env.kernel_access import game_on, states_of
from skipbo_env.kernels import lockstep, many
from skipbo_env.kernels.piles import LAYOUT, states_from_bytes
from skipbo_env.kernels.rewards import REWARDS
from skipbo_env.kernels.state import Array, States
from skipbo_env.observations import Encoder, Observation
from skipbo_env.rules import Rules, resolve_rules


class VersusStep(NamedTuple):
    """The batch after a step, in new arrays. A finished game has been dealt again."""

    observation: Any
    action_mask: Array
    reward: Array
    """For the learner's action, and for all that the others did before its next."""
    terminated: Array
    truncated: Array
    ended: Array
    """The games that ended. The fields below have a row for each of them."""
    final_observation: Any
    won: Array
    opponents: list[Any]
    """Whom the learner met, as named in `opponents`."""


class VersusBatch:
    """One learner in each game. The other seats move between its actions.

    `opponents` is an agent for all other seats, a list with one for each seat in turn after the
    learner's, or a mapping from either (the list as a tuple) to its share of the games. An agent
    is anything that `as_agent` takes.

    `step` is `play`, then `restart` for the games that ended, then `observe` and `masks`.
    """

    def __init__(
        self,
        games: int,
        opponents: Any = "greedy",
        seed: int | None = None,
        *,
        rules: Rules | None = None,
        observation: str | Observation = "planes",
        reward: str = "win",
        match: bool = False,
        pad_seats: bool = False,
        illegal: str = "forfeit",
        **options: Any,
    ) -> None:
        self.rules = resolve_rules(rules, options)
        self._encoder = Encoder(observation, self.rules, pad_seats)
        self._reward = REWARDS.index(one_of("reward", reward, REWARDS))
        self._forfeits = one_of("illegal", illegal, ("forfeit", "raise")) == "forfeit"
        # The caller still holds the last observations while the next are made.
        self._games = blank_batch(
            games, self.rules, match, 2 * prod(self._encoder.space.shape or ())
        )
        self._states, self._all = states_of(self._games), np.arange(games, dtype=np.int64)
        self._lineup = Lineup(opponents, self._games)
        self._paid = np.zeros(games)
        self._illegal = np.empty(games, bool)
        self._ready = self._warned = False
        self.seats = np.zeros(games, np.int64)
        """The learner's seat in each game."""
        self.observation_space = self._encoder.space
        """The space of one game's observation."""
        self._reseed(seed_or_random(seed))

    def __len__(self) -> int:
        return len(self._all)

    def _reseed(self, seed: int) -> None:
        self._seed = np.array([seed], np.uint64)
        self._episodes = np.full(len(self), -1, np.int64)
        # For seats and agents' seeds. It is unrelated to the generator that deals.
        self._generator = np.random.Generator(np.random.SFC64(seed))
        self._lineup.restart(int(self._generator.integers(SEEDS)))

    @property
    def opponents(self) -> list[Any]:
        """By game: whom the learner is playing, as named in the constructor's `opponents`."""
        return self._lineup.met.copy()

    def set_opponents(self, opponents: Any, games: Array | None = None) -> None:
        """Choose the opponents for the next deals of these games, or of all."""
        self._lineup.offer(opponents, None if games is None else row_numbers(games, len(self)))

    def offered(self, game: int) -> Any:
        """The `opponents` from which this game's next deal draws."""
        return self._lineup.offered(row_number(game, len(self)))

    def reset(
        self, seed: int | None = None, *, games: Sequence[Game | Match] | GameBatch | None = None
    ) -> tuple[Any, Array]:
        """`start`, and return the observations and the masks."""
        self.start(seed, games=games)
        return self.observe(), self.masks()

    def start(
        self, seed: int | None = None, *, games: Sequence[Game | Match] | GameBatch | None = None
    ) -> None:
        """Deal new games, or take the seat to move in copies of `games`."""
        chosen = None if seed is None else seed_or_random(seed)
        if games is not None:
            start_from(self._games, games)
        if chosen is not None:
            self._reseed(chosen)
        if games is None:
            self.restart(self._all)
        else:
            self._take_over(self._all)
            self._ready = True

    def place(self, rows: Array, games: Sequence[Game | Match] | GameBatch) -> None:
        """In these rows, take the seat to move in copies of `games`."""
        self._ready_states()
        rows = row_numbers(rows, len(self))
        start_from(self._games, games, rows)
        self._take_over(rows)

    def _take_over(self, rows: Array) -> None:
        self._seat(rows, self._games.player[rows])
        earned = np.empty((len(rows), self.rules.players))
        many.write_earned(self._states, rows, self._reward, earned)
        self._paid[rows] = earned[np.arange(len(rows)), self.seats[rows]]

    def step(self, actions: Any) -> VersusStep:
        rewards, terminated, truncated = self.play(actions)
        ended = (terminated | truncated).nonzero()[0]
        final, won = self.observe(ended), self.won(ended)
        met = [self._lineup.met[game] for game in ended.tolist()]
        self.restart(ended)
        return VersusStep(
            self.observe(), self.masks(), rewards, terminated, truncated, ended, final, won, met
        )

    def play(self, actions: Any) -> tuple[Array, Array, Array]:
        """One action in each game, and the replies. A game that is over stays so.

        Return the learner's rewards, and which games are terminated and which truncated.
        """
        states = self._ready_states()
        numbers = action_numbers(states, self._all, actions, strict=not self._forfeits)
        if kernels.mark_illegal(states, numbers, self._illegal):
            self._refuse(self._illegal.nonzero()[0], actions, numbers)
        kernels.move(states, numbers)
        self._let_opponents_move()
        count = len(numbers)
        results = np.empty(count, np.float32), np.empty(count, bool), np.empty(count, bool)
        kernels.settle(states, self.seats, self._reward, self._paid, *results)
        return results

    def _let_opponents_move(self) -> None:
        self._ready = False  # until they have moved: one of them may raise
        self._lineup.play()
        self._ready = True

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
        games, self._ready = row_numbers(games, len(self)), False
        # A round may end before that move. Seat 0 always gets one, so this loop ends.
        while len(games):
            lockstep.restart(self._states, games, self._seed, self._episodes)
            self._seat(games, self._generator.integers(self.rules.players, size=len(games)))
            self._paid[games] = 0
            self._lineup.play()
            games = games[self._games.is_over[games]]
        self._ready = True

    def _seat(self, games: Array, seats: Array) -> None:
        self.seats[games] = seats
        self._lineup.draw(games, seats, self._generator)

    def observe(self, games: Array | None = None) -> Any:
        """What the learner observes in these games, or in all."""
        states = self._ready_states()
        if games is None:
            return self._encoder.many(states, self._all, self.seats)
        games = self._all[games]
        return self._encoder.many(states, games, self.seats[games])

    def observe_one(self, game: int) -> Any:
        states, game = self._ready_states(), row_number(game, len(self))
        return self._encoder.one(states[game : game + 1], int(self.seats[game]))

    def masks(self) -> Array:
        return masks_of(self._ready_states(), self._all)

    def won(self, games: Array) -> Array:
        """Whether the learner is among the winners of these games."""
        winners = self._states["match_winners" if self._games.match else "winners"]
        won: Array = (winners[games] >> self.seats[games] & 1).astype(bool)
        return won

    def game(self, game: int) -> Game | Match:
        """A copy of one game."""
        return self.live_game(game).copy()

    def live_game(self, game: int) -> Game | Match:
        """One game itself, which follows the batch. Read it freely, but step only a `copy()`."""
        states, game = self._ready_states(), row_number(game, len(self))
        return game_on(self.rules, states[game : game + 1], self._games.match)

    def games(self) -> GameBatch:
        """A copy of all games in play."""
        self._ready_states()
        return self._games.copy()

    def show(self, game: int, display: Display) -> Any:
        seat = int(self.seats[game])
        names = [
            "learner" if other == seat else f"seat {other}" for other in range(self.rules.players)
        ]
        return display.show(self.game(game), seat, names)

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
            "seeds": np.array([self._seed[0], self._lineup.shared_seed], np.uint64),
            "chance": np.array(words, np.uint64),
            "episodes": self._episodes.copy(),
            "seats": self.seats.copy(),
            "paid": self._paid.copy(),
            "agent_seeds": self._lineup.seeds.copy(),
            **self._lineup.memories(),
        }

    def restore(self, snapshot: Mapping[str, Array], opponents: Sequence[Any]) -> None:
        """Go on from the `snapshot()` and the `opponents` of a batch with the same options.

        If another release wrote it with an unknown layout of the state, its games are dealt anew.
        """
        if snapshot["agent_seeds"].shape != self._lineup.seeds.shape or len(opponents) != len(self):
            raise SkipBoError("the snapshot is of a batch with another number of games or players")
        self._seed[0], self._episodes[:] = snapshot["seeds"][0], snapshot["episodes"]
        self._lineup.restart(int(snapshot["seeds"][1]))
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
        self._lineup.restore(opponents, self.seats, snapshot["agent_seeds"])
        self._lineup.restore_memories(snapshot)
        self._ready = True

    def _ready_states(self) -> States:
        if not self._ready:
            raise SkipBoError("no game is in play; call reset() first")
        return self._states


_MASK_ADVICE = (
    "The learner forfeits this game, and any other with an illegal action. Use the mask: with "
    "sb3-contrib, train MaskablePPO, call model.predict(observation, action_masks=...), and "
    "evaluate with MaskableEvalCallback, not EvalCallback"
)
