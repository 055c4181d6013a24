"""Many games in one array, worked on by index. The batch, training and the arena stand on it.

It is not part of the public interface. `games` is an int64 array of indices that are in range.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np

from skipbo_env.checks import flag, whole_number
from skipbo_env.errors import IllegalMoveError, SkipBoError, shorten
from skipbo_env.game import Game, Match
from skipbo_env.kernels import many
from skipbo_env.kernels.actions import ACTIONS
from skipbo_env.kernels.piles import blank_states, copy_states
from skipbo_env.kernels.state import PLAYING, STATE, Array, States
from skipbo_env.legality import action_number, make_action
from skipbo_env.observations import Encoder
from skipbo_env.rules import Rules
from skipbo_env.view import View

MAX_GAMES = 10_000_000


class Tables:
    """Rounds, or matches, under one set of rules. A finished one stays until it is dealt again."""

    def __init__(self, count: int, rules: Rules, match: bool = False) -> None:
        count = whole_number("the number of games", count, 1, MAX_GAMES)
        self.rules, self.match = rules, flag("match", match)
        self.states: States = blank_states(count, rules, self.match)
        self.all = np.arange(count, dtype=np.int64)

    def __len__(self) -> int:
        return len(self.states)

    def deal(self, games: Array, seeds: Array) -> None:
        many.start(self.states, games, np.ascontiguousarray(seeds, np.uint64))

    def put(self, games: Array, given: Sequence[Game | Match]) -> None:
        """Continue from copies of the given games."""
        if not isinstance(given, Sequence) or len(given) != len(games):
            got = len(given) if isinstance(given, Sequence) else shorten(given)
            raise SkipBoError(f"expected a list of {len(games)} games, one for each row, not {got}")
        states = [self._states_of(one) for one in given]
        for game, state in zip(games, states, strict=True):
            self.states[game : game + 1].view(np.uint8)[:] = state.view(np.uint8)

    def _states_of(self, given: Game | Match) -> States:
        if not isinstance(given, Game | Match):
            raise SkipBoError(f"expected a Game or a Match, not {shorten(given)}")
        if given.is_over:
            raise SkipBoError("that game is over; start from one that is still being played")
        if given.rules != self.rules:
            ours = self.rules.to_dict()
            other = [f"{k}={v!r}" for k, v in given.rules.to_dict().items() if v != ours[k]]
            raise SkipBoError(
                f"that game has other rules: {', '.join(other)}; make the environment with them"
            )
        states = copy_states(given._states)
        states["is_match"] = self.match
        if not self.match:
            states["totals"] = states["past_leads"] = states["round"] = 0
        return states

    def game(self, game: int) -> Game | Match:
        """A copy of one game."""
        kind = Match if self.match else Game
        return kind._of(self.rules, copy_states(self.states[game : game + 1]))

    def copy_of(self, games: Array) -> States:
        out = np.empty(len(games), STATE)
        many.gather(self.states, games, out)
        return out

    def view(self, game: int, seat: int) -> View:
        return View(self.rules, self.states[game : game + 1], seat)

    @property
    def movers(self) -> Array:
        return self.states["mover"].astype(np.int64)

    @property
    def is_over(self) -> Array:
        over: Array = self.states["status"] != PLAYING
        return over

    @property
    def winners(self) -> Array:
        """By game and seat: whether it won."""
        bits = self.states["match_winners" if self.match else "winners"]
        won: Array = (bits[:, None] >> np.arange(self.rules.players) & 1).astype(bool)
        return won

    def observe(self, encoder: Encoder, games: Array, seats: Array | None = None) -> Any:
        """The observations of the given seats, or else of the movers."""
        viewers = self.states["mover"][games] if seats is None else seats
        return encoder.many(self.states, games, np.ascontiguousarray(viewers, np.int64))

    def masks(self, games: Array) -> Array:
        out = np.empty((len(games), ACTIONS), np.int8)
        many.write_masks(self.states, games, out)
        return out

    def earned(self, games: Array, reward: int) -> Array:
        """By game and seat: the sum of the rewards since the deal."""
        out = np.empty((len(games), self.rules.players))
        many.write_earned(self.states, games, reward, out)
        return out

    def step(self, games: Array, actions: Any) -> None:
        """One action in each of the distinct `games`. An illegal one raises, and steps none."""
        numbers = self.action_numbers(games, actions)
        self.check(games, numbers)
        many.advance(self.states, games, numbers)

    def forfeit(self, games: Array) -> None:
        """End each game against its mover."""
        many.forfeit(self.states, games)

    def action_numbers(self, games: Array, actions: Any, strict: bool = True) -> Array:
        """A caller's actions as int64, which may yet be illegal.

        What is no action at all raises if `strict`, and else becomes -1.
        """
        if hasattr(actions, "__array__"):
            actions = np.asarray(actions)
        shape = actions.shape if isinstance(actions, np.ndarray) else None
        if isinstance(actions, Sequence):
            shape = (len(actions),)
        if shape != games.shape:
            got = shorten(actions) if shape is None else f"shape {shape}"
            raise IllegalMoveError(f"expected {len(games)} actions, one for each game, not {got}")
        if isinstance(actions, np.ndarray) and actions.dtype.kind in "iu":
            return actions.astype(np.int64)
        numbers = np.empty(len(games), np.int64)
        for i, game in enumerate(games):
            try:
                numbers[i] = action_number(self.states[game : game + 1], actions[i])
            except IllegalMoveError as error:
                if strict:
                    raise _naming(game, error) from None
                numbers[i] = -1
        return numbers

    def check(self, games: Array, numbers: Array) -> None:
        """Raise for the first illegal action, naming its game."""
        first = many.first_illegal(self.states, games, numbers)
        if first >= 0:
            try:
                make_action(self.copy_of(games[first : first + 1]), int(numbers[first]))
            except IllegalMoveError as error:
                raise _naming(games[first], error) from None


def _naming(game: int, error: IllegalMoveError) -> IllegalMoveError:
    return IllegalMoveError(f"game {game}: {error}. No game was stepped")
