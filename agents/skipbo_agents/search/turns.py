"""The turn search, for a user's own value function."""

from collections.abc import Callable
from functools import cached_property
from math import prod
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from skipbo_agents.search import options as kernels
from skipbo_agents.search.options import MAX_OPTIONS, MAX_PLAYS, OPTION
from skipbo_agents.search.turn import MAX_NODES, NONE, TREE
from skipbo_env import GameBatch, Move, Observation, SkipBoError
from skipbo_env.base.checks import as_array, check_room, flag, one_of, whole_number
from skipbo_env.base.errors import shorten
from skipbo_env.batch.rows import row_numbers
from skipbo_env.game.legality import make_action, move_of
from skipbo_env.kernel_access import states_of
from skipbo_env.kernels.piles import copy_states
from skipbo_env.kernels.rewards import REWARDS
from skipbo_env.kernels.state import STATE, Array, States
from skipbo_env.observations import Encoder, encoder_for
from skipbo_env.observations.features import DESCRIPTION

_VIEWS_AT_ONCE = 128  # they stay in the processor's cache until they are encoded
_OPTIONS_AT_ONCE = 2**16


def turns(games: GameBatch, limit: int = 512) -> "Turns":
    """Each mover's distinct ways to go on, until the turn ends or a hidden card would show.

    A row has at most `limit` options: first wins, then stock cards, and last the ends of the turn.
    No hidden card has any effect on them. docs/search.md says which ways are left out.
    """
    return Turns(games, limit)


class Turns:
    """The options of all rows of a GameBatch, in one list. Get it from `turns(games)`."""

    def __init__(self, games: GameBatch, limit: int = 512) -> None:
        if not isinstance(games, GameBatch):
            raise SkipBoError(
                f"turns takes a GameBatch, not {shorten(games)}; make one with GameBatch([game]), "
                "batch.games() or view.sample_games(1)"
            )
        limit = min(whole_number("limit", limit, 1, 2**63 - 1), MAX_OPTIONS)
        self._games, self._states = games, copy_states(states_of(games))
        self.complete: Array = np.ones(len(games), bool)
        """By row: False if the limit has cost it any option."""
        self._options, self._plays = _list_options(self._states, limit, self.complete)

    def __len__(self) -> int:
        return len(self._options)

    def __repr__(self) -> str:
        return f"<Turns: {len(self):,} options in {len(self._states):,} games>"

    @cached_property
    def row(self) -> Array:
        """Each option's row in the games, ascending. A finished row has no option."""
        return self._options["row"].astype(np.int64)

    @cached_property
    def stock_cards(self) -> Array:
        """How many stock cards each option plays, the partner's included."""
        return self._options["stock_cards"].astype(np.int64)

    @cached_property
    def ends_round(self) -> Array:
        """Whether an option wins the round, blocks it, or takes its last turn."""
        return self._options["ends_round"].copy()

    def observe(
        self,
        observation: str | Observation = "planes",
        pad_seats: bool = False,
        options: ArrayLike | slice | None = None,
    ) -> Any:
        """The mover's view after each option, before any draw or new deal.

        `options` picks some of them: a slice, a mask or their numbers.
        """
        encoder = encoder_for(observation, self._games.rules, flag("pad_seats", pad_seats))
        picked = self._options if options is None else self._picked(options)
        size = len(picked) * prod(encoder.space.shape or ())
        check_room(size, "take them in parts, as in observe(options=slice(0, 100_000))")
        return _observe(encoder, self._states, picked, self._plays)

    def returns(self, reward: str = "win") -> Array:
        """By option and seat: what `games.returns(reward)` would be after it."""
        kind = REWARDS.index(one_of("reward", reward, REWARDS))
        out = np.empty((len(self), self._games.rules.players), np.float32)
        spare = np.empty(1, STATE)
        kernels.write_returns(self._states, self._options, self._plays, kind, spare, out)
        return out

    def moves(self, option: int) -> tuple[Move, ...]:
        """An option's moves, in order."""
        if not len(self):
            raise SkipBoError("every game is over, so there are no options")
        number = whole_number("option", option, 0, len(self) - 1)
        start, row, plays, ending = self._options[["start", "row", "plays", "ending"]][
            number
        ].item()
        actions = self._plays[start : start + plays].tolist() + [ending] * (ending != NONE)
        game, moves = copy_states(self._states[row : row + 1]), []
        for action in actions:
            moves.append(move_of(game, action))
            make_action(game, action)
        return tuple(moves)

    def values(self, judge: Callable[[Array], ArrayLike], refined: int = 2) -> Array:
        """Each option's value, or -inf for the many that need no look.

        `judge` takes options' numbers, and returns their values. It first gets each line of plays
        with one simple discard, and then the other discards of each row's best `refined` lines.
        """
        refined = whole_number("refined", refined, 0, 2**63 - 1)
        values = np.full(len(self), -np.inf)

        def look_at(picked: Array) -> None:
            if len(picked):
                values[picked] = _array_of("values", judge(picked), "biuf", len(picked), "option")

        is_simple = self._options["to_simple"] == 0
        look_at(np.flatnonzero(is_simple))
        others = np.flatnonzero(~is_simple)
        their_lines = others + self._options["to_simple"][others]
        lines = np.flatnonzero(np.bincount(their_lines))
        rows = self.row[lines]
        places = np.arange(len(lines)) - rows.searchsorted(rows)  # within the row
        best = lines[np.lexsort((-values[lines], rows))][places < refined]
        look_at(others[np.isin(their_lines, best)])
        return values

    def best(self, values: ArrayLike) -> Array:
        """Each row's option with the highest value, the first among equals; -1 if it is over."""
        numbers = _array_of("values", values, "biuf", len(self), "option").astype(np.float64)
        if np.isnan(numbers).any():
            raise SkipBoError(
                f"the value of option {np.isnan(numbers).argmax()} is NaN; "
                "give an option -inf to avoid it"
            )
        out = np.full(len(self._states), NONE, np.int64)
        kernels.write_best(self._options["row"].copy(), numbers, out)
        return out

    def play(self, options: ArrayLike) -> None:
        """Make one option in each row of the games, in place. -1 leaves a row alone."""
        states = states_of(self._games)
        if not np.array_equal(states.view(np.uint64), self._states.view(np.uint64)):
            raise SkipBoError(
                "the games have changed since these options were listed; call turns(games) again"
            )
        numbers = _array_of("options", options, "iu", len(states), "row")
        rows = np.flatnonzero(numbers != NONE)
        chosen = numbers[rows]
        right = (chosen >= 0) & (chosen < len(self))
        right[right] = self._options["row"][chosen[right]] == rows[right]
        if not right.all():
            raise self._foreign(int(rows[right.argmin()]), chosen[right.argmin()])
        kernels.play_options(states, self._options[chosen], self._plays)

    def _foreign(self, row: int, option: int) -> SkipBoError:
        own = np.flatnonzero(self._options["row"] == row)
        way_out = f"give one from {own[0]} to {own[-1]}" if len(own) else "it is over, so give -1"
        return SkipBoError(
            f"{option} is not an option of row {row}; {way_out}. No game was stepped"
        )

    def _picked(self, options: Any) -> Array:
        numbers = row_numbers(options, len(self))
        if not isinstance(options, slice) and (np.asarray(options) < 0).any():
            raise SkipBoError("options count from 0; leave out the -1 of a game that is over")
        picked: Array = self._options[numbers]
        return picked


def _list_options(states: States, limit: int, complete: Array) -> tuple[Array, Array]:
    trees, views = np.empty(1, TREE), np.empty(MAX_NODES + 1, STATE)
    options, plays = np.empty(_OPTIONS_AT_ONCE, OPTION), np.empty(2 * MAX_PLAYS, np.int8)
    all_options, all_plays, row, start = [np.empty(0, np.uint8)], [plays[:0]], 0, 0
    while row < len(states):
        row, count, used = kernels.list_options(
            states, row, limit, trees, views, options, plays, complete
        )
        options["start"][:count] += start
        all_options.append(options[:count].view(np.uint8).copy())  # as bytes, it is faster
        all_plays.append(plays[:used].copy())
        start += used
    return np.concatenate(all_options).view(OPTION), np.concatenate(all_plays)


def _observe(encoder: Encoder, states: States, options: Array, plays: Array) -> Any:
    """Only a few options' views exist at a time, since a view is larger than its observation."""
    views, viewers = np.empty(_VIEWS_AT_ONCE + 1, STATE), np.empty(_VIEWS_AT_ONCE, np.int64)
    places, out = np.arange(_VIEWS_AT_ONCE), encoder.empty(len(options))
    for start in range(0, len(options), _VIEWS_AT_ONCE):
        part = options[start : start + _VIEWS_AT_ONCE]
        kernels.write_views(states, part, plays, views, viewers)
        if encoder.observation == "features":
            kernels.write_features(views, part, np.empty(1, DESCRIPTION), out[start:])
        else:
            encoder.write(views, places[: len(part)], viewers, out[start:])
    return encoder.joined(out)


def _array_of(name: str, given: Any, kinds: str, count: int, each: str) -> Array:
    array = as_array(given)
    if array.shape == (0,):
        array = array.astype(np.int64)
    if array.dtype.kind not in kinds:
        numbers = "numbers" if "f" in kinds else "whole numbers"
        raise SkipBoError(f"{name} must be {numbers}, one for each {each}, not {shorten(given)}")
    if array.shape != (count,):
        raise SkipBoError(
            f"{name} must have the shape ({count},), one for each {each}, not {array.shape}"
        )
    return array
