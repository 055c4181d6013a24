"""Many games as one value, for search. The environments and the arena stand on it too."""

from collections.abc import Iterable, Iterator, Sequence
from math import prod
from typing import Any, Self, SupportsIndex, overload

import numpy as np
from numpy.typing import ArrayLike

from skipbo_env.base.checks import (
    MAX_GAMES,
    as_array,
    as_integer,
    check_room,
    count_of_games,
    flag,
    one_of,
    seed_or_random,
    whole_number,
)
from skipbo_env.base.errors import IllegalMoveError, SkipBoError, shorten
from skipbo_env.batch.rows import action_numbers, check_actions, masks_of, row_number, row_numbers
from skipbo_env.game import Game, Match, View
from skipbo_env.game.sampling import sample_states
from skipbo_env.kernels import keys, lockstep, many
from skipbo_env.kernels.piles import blank_states, copy_states, unpickle
from skipbo_env.kernels.rewards import REWARDS
from skipbo_env.kernels.state import CARDS, CUT_OFF, PLAYING, STATE, Array, States
from skipbo_env.observations import Encoder, Observation, all_seeing, encoder_for
from skipbo_env.rules import Rules, resolve_rules
from skipbo_env.rules.options import OPTIONS

Rows = slice | Sequence[int] | Array

# Once glibc has seen a block this large freed, it keeps smaller ones for reuse. Otherwise a copy of
# a thousand games spends most of its time on fresh pages.
np.empty(2**23, np.uint8)


class GameBatch:
    """Many rounds, or many matches, under one set of rules. A finished row stays as it ended.

    All that goes in or comes out is a copy. A call that raises has changed nothing. A Game is a
    round by itself: one that was taken from a match leaves the totals behind.
    """

    rules: Rules
    match: bool
    """Whether a row is a match, and not one round."""
    _states: States

    def __init__(self, games: Iterable[Game | Match]) -> None:
        listed = list(games) if isinstance(games, Iterable) else []
        if not listed:
            raise SkipBoError(
                f"expected a list of Games or of Matches, not {shorten(games)}; "
                "for new games, use GameBatch.deal(count)"
            )
        first = _checked(listed[0])
        self.rules, self.match = first.rules, isinstance(first, Match)
        self._states = self._joined(listed)

    @classmethod
    def _of(cls, rules: Rules, states: States, match: bool) -> Self:
        games = cls.__new__(cls)
        games.rules, games.match, games._states = rules, match, states
        return games

    @classmethod
    def deal(
        cls,
        games: int,
        seed: int | None = None,
        *,
        rules: Rules | None = None,
        match: bool = False,
        **options: Any,
    ) -> Self:
        """New games: those with which a `BatchEnv` starts for the same seed."""
        rules, match = resolve_rules(rules, options), flag("match", match)
        seeds = np.array([seed_or_random(seed)], np.uint64)
        states = blank_states(count_of_games(games, STATE.itemsize), rules, match)
        dealt = cls._of(rules, states, match)
        lockstep.restart(dealt._states, dealt._all, seeds, np.full(len(dealt), -1, np.int64))
        return dealt

    def __len__(self) -> int:
        return len(self._states)

    def __iter__(self) -> Iterator[Game | Match]:
        return (self[row] for row in range(len(self)))

    @overload
    def __getitem__(self, rows: int | np.integer[Any]) -> Game | Match: ...
    @overload
    def __getitem__(self, rows: Rows) -> Self: ...
    def __getitem__(self, rows: Any) -> Game | Match | Self:
        """A number gives a Game or a Match. A slice, a mask or a list of numbers gives a batch."""
        if _is_one_row(rows):
            row = row_number(rows, len(self))
            kind = Match if self.match else Game
            return kind._of(self.rules, copy_states(self._states[row : row + 1]))
        numbers = row_numbers(rows, len(self))
        check_room(len(numbers) * STATE.itemsize)
        return self._of(self.rules, copy_states(self._states, numbers), self.match)

    def __setitem__(
        self, rows: SupportsIndex | Rows, games: Game | Match | Iterable[Game | Match]
    ) -> None:
        """Replace rows with as many games, or all of them with one."""
        numbers = row_numbers([as_integer(rows)] if _is_one_row(rows) else rows, len(self))
        if isinstance(games, GameBatch):
            self._check_like(games, games.match)
            states = copy_states(games._states) if games is self else games._states
        else:
            states = self._joined(list(games) if isinstance(games, Iterable) else [games])
        if len(states) not in (1, len(numbers)):
            raise SkipBoError(
                f"{len(states)} games don't fit {len(numbers)} rows; "
                "give one for each row, or one for all"
            )
        many.scatter(self._states, numbers, states)

    def copy(self) -> Self:
        return self._of(self.rules, copy_states(self._states), self.match)

    __copy__ = copy

    __setstate__ = unpickle

    def view(self, row: int, seat: int) -> View:
        row = row_number(row, len(self))
        seat = whole_number("seat", seat, 0, self.rules.players - 1)
        return View(self.rules, self._states[row : row + 1], seat)

    @property
    def player(self) -> Array:
        """The seat to move, or in a finished row the one that moved last."""
        return self._states["mover"].astype(np.int64)

    @property
    def action_mask(self) -> Array:
        """By row and action: 1 if it is legal. A finished row has none."""
        return masks_of(self._states, self._all)

    @property
    def is_over(self) -> Array:
        over: Array = self._states["status"] != PLAYING
        return over

    @property
    def truncated(self) -> Array:
        """Cut off, with no winner. Such a row is also over."""
        cut_off: Array = self._states["match_status" if self.match else "status"] == CUT_OFF
        return cut_off

    @property
    def seeds(self) -> Array:
        """For each row that was dealt, the seed from which `Game` or `Match` deals it again."""
        return self._states["seed"].copy()

    @property
    def hands(self) -> Array:
        """By row, seat and card: how many the hand holds. No agent may be given these."""
        return self._states["hand"][:, : self.rules.players, :CARDS].copy()

    def state(self, pad_seats: bool = False) -> Array:
        """The all-seeing state of each row, hidden cards included, for a centralised critic."""
        return all_seeing.encode_states(self._states, self._encoder("planes", pad_seats).seats)

    def returns(self, reward: str = "win") -> Array:
        """By row and seat: all that the episode has paid so far."""
        kind = REWARDS.index(one_of("reward", reward, REWARDS))
        out = np.empty((len(self), self.rules.players), np.float32)
        many.write_earned(self._states, self._all, kind, out)
        return out

    def step(self, actions: Any) -> None:
        """One action for each row, in place. -1 leaves a row alone, as a finished one must be.

        An illegal action raises, names its row, and steps none.
        """
        numbers = action_numbers(self._states, self._all, actions)
        refused = many.step(self._states, numbers)
        if refused < 0:
            return
        if self.is_over[refused]:
            raise IllegalMoveError(
                f"game {refused} is over, so its action must be -1, not {numbers[refused]}. "
                "No game was stepped"
            )
        check_actions(self._states, self._all[[refused]], numbers[[refused]])

    def observe(
        self,
        observation: str | Observation = "planes",
        seats: ArrayLike | None = None,
        pad_seats: bool = False,
    ) -> Any:
        """What a seat observes in each row. `seats` is one for all, one for each, or the movers."""
        encoder, viewers = self._encoder(observation, pad_seats), self._seats(seats)
        check_room(len(self) * prod(encoder.space.shape or ()))
        return encoder.many(self._states, self._all, viewers)

    def sample(
        self,
        repeats: int = 1,
        seed: int | None = None,
        seats: ArrayLike | None = None,
        hands: ArrayLike | None = None,
    ) -> Self:
        """Each row `repeats` times in a row, with the cards that its seat can't see dealt anew.

        `hands` fixes every hand of every new row, in the form of the attribute `hands`.
        """
        repeats = whole_number("repeats", repeats, 1, MAX_GAMES)
        viewers, count = self._seats(seats), len(self) * repeats
        check_room(count * STATE.itemsize)
        worlds = sample_states(self._states, viewers, repeats, seed, hands)
        return self._of(self.rules, worlds, self.match)

    def view_keys(self, seats: ArrayLike | None = None) -> Array:
        """Each row's `view.key`, as uint64. `seats` is as for `observe`."""
        out = np.empty(len(self), np.uint64)
        keys.write_keys(self._states, self._seats(seats), out)
        return out

    def __repr__(self) -> str:
        kind, over = "matches" if self.match else "rounds", self.is_over.sum()
        return f"<GameBatch of {len(self)} {kind} for {self.rules.players} players, {over} over>"

    @property
    def _all(self) -> Array:
        return np.arange(len(self._states), dtype=np.int64)

    def _encoder(self, observation: str | Observation, pad_seats: bool) -> Encoder:
        return encoder_for(observation, self.rules, flag("pad_seats", pad_seats))

    def _seats(self, seats: Any) -> Array:
        """One int64 seat for each row."""
        last = self.rules.players - 1
        if seats is None:
            return self.player
        given = as_array(seats)
        if given.ndim == 0:
            return np.full(len(self), whole_number("seats", seats, 0, last), np.int64)
        if given.shape != (len(self),):
            raise SkipBoError(
                f"seats must be one seat, or one for each of the {len(self)} rows, "
                f"not shape {given.shape}"
            )
        if given.size and (given.dtype.kind not in "iu" or given.min() < 0 or given.max() > last):
            for row, seat in enumerate(given.tolist()):
                whole_number(f"the seat of row {row}", seat, 0, last)
        return given.astype(np.int64)

    def _joined(self, games: Sequence[Game | Match]) -> States:
        """The states of games that may be rows here."""
        for game in games:
            self._check_like(_checked(game), isinstance(game, Match))
        return _states_of(games, self.match)

    def _check_like(self, other: "Game | Match | GameBatch", is_match: bool) -> None:
        if is_match != self.match:
            raise SkipBoError(
                "a GameBatch holds Games or Matches, never both; match.game is a match's round"
            )
        _check_rules(other.rules, self.rules, "keep a batch for each set")


View._batch_on = GameBatch._of


def blank_batch(count: int, rules: Rules, match: bool, extra_bytes: int = 0) -> GameBatch:
    """Rows for an environment, which deals them before anything reads them."""
    count, match = count_of_games(count, STATE.itemsize + extra_bytes), flag("match", match)
    return GameBatch._of(rules, blank_states(count, rules, match), match)


def start_from(
    batch: GameBatch, games: Sequence[Game | Match] | GameBatch, rows: Array | None = None
) -> None:
    """Fill an environment's rows with games in play. A round may begin a match, or leave one."""
    rows = batch._all if rows is None else rows
    if not isinstance(games, Sequence | GameBatch) or len(games) != len(rows):
        got = len(games) if isinstance(games, Sequence | GameBatch) else shorten(games)
        raise SkipBoError(f"expected a list of {len(rows)} games, one for each row, not {got}")
    listed = list(map(_checked, games))
    for game in listed:
        if game.is_over:
            raise SkipBoError("that game is over; start from one that is still being played")
        _check_rules(game.rules, batch.rules, "make the environment with them")
    many.scatter(batch._states, rows, _states_of(listed, batch.match))


def _checked(game: object) -> Game | Match:
    if not isinstance(game, Game | Match):
        raise SkipBoError(f"expected a Game or a Match, not {shorten(game)}")
    return game


def _states_of(games: Iterable[Game | Match], match: bool) -> States:
    states = copy_states(np.frombuffer(b"".join(game._states.tobytes() for game in games), STATE))
    states["is_match"] = match
    if not match:
        states["totals"] = states["past_leads"] = states["round"] = 0
    return states


def _check_rules(given: Rules, wanted: Rules, way_out: str) -> None:
    if given is not wanted and given != wanted:
        other = [name for name in OPTIONS if getattr(given, name) != getattr(wanted, name)]
        told = ", ".join(f"{name}={getattr(given, name)!r}" for name in other)
        raise SkipBoError(f"that game has other rules: {told}; {way_out}")


def _is_one_row(index: object) -> bool:
    """A tensor with one entry has `__index__` too, but picks a batch of one."""
    return as_integer(index) is not None and not getattr(index, "ndim", 0)
