"""One round, a match of rounds, and a seat's view of either. Each can make the others."""

from collections.abc import Callable, Mapping
from typing import Any, ClassVar, Self

import numpy as np

from skipbo_env.base.checks import count_of_games, seed_or_random, whole_number
from skipbo_env.base.errors import IllegalMoveError
from skipbo_env.game.legality import Action, make_action, mask_of
from skipbo_env.game.position import dump_position, load_position
from skipbo_env.game.sampling import sample_states
from skipbo_env.game.view_fields import ViewFields
from skipbo_env.game.view_format import dump_view, load_view
from skipbo_env.kernels import single
from skipbo_env.kernels.match import finish_round, forfeit_round
from skipbo_env.kernels.piles import blank_states, copy_states, seats_in, unpickle
from skipbo_env.kernels.state import NOBODY, PLAYING, STATE, States
from skipbo_env.rules import Rules, resolve_rules

_ENDINGS = (None, "won", "blocked", "cut_off", "forfeit")  # by status


def _deal(rules: Rules | None, seed: int | None, match: bool) -> tuple[Rules, States]:
    states = blank_states(1, rules := resolve_rules(rules, {}), match)
    single.start(states, np.uint64(seed_or_random(seed)))
    return rules, states


class View(ViewFields):
    """A copy of what one seat may know, from `game.view(seat)`. It holds no hidden card.

    Two views are equal if the seat can't tell them apart, by the table or by the history.
    """

    # `batch` and `render` are built on this module, and hand these in.
    _as_text: ClassVar[Callable[["View"], str]]
    _as_png: ClassVar[Callable[["View"], bytes]]
    _batch_on: ClassVar[Callable[[Rules, States, bool], Any]]

    @classmethod
    def from_dict(cls, table: Mapping[str, Any]) -> Self:
        """A view from what a player can see. It raises PositionError for one that can't be."""
        return cls(*load_view(table))

    def to_dict(self) -> dict[str, Any]:
        """The view, ready for JSON. It holds no hidden card."""
        return dump_view(self, self._states)

    def after(self, move: Action) -> "View":
        """This seat's view after its move, within the round. See `hidden_card_shows`."""
        if self.hidden_card_shows:
            raise IllegalMoveError(
                "what follows depends on a hidden card; look further with view.sample_game(seed)"
            )
        if self.current_player != self.seat and not self.is_over:
            raise IllegalMoveError(
                f"it is seat {self.current_player}'s move, not seat {self.seat}'s; "
                "look further with view.sample_game(seed)"
            )
        ahead = copy_states(self._states)
        make_action(ahead, move)
        return View(self.rules, ahead, self.seat)

    def sample_game(self, seed: int | None = None) -> "Game":
        """A game that looks the same from this seat, with the hidden cards dealt at random."""
        if self._state["recycled"]:
            return Game._of(self.rules, self._samples(1, seed))
        game = np.empty(1, STATE)  # until a reshuffle, a seed gives the deal that it always gave
        single.sample_v1(game, self._states, np.uint64(seed_or_random(seed)))
        return Game._of(self.rules, game)

    def sample_games(self, count: int, seed: int | None = None) -> Any:
        """A GameBatch of such games. They are matches, if this view is of one."""
        states = self._samples(count_of_games(count, STATE.itemsize), seed)
        if self.is_match and self.is_over and self._state["match_status"] == PLAYING:
            for row in range(len(states)):  # a batch's rows never wait between two rounds
                finish_round(states[row])
        return View._batch_on(self.rules, states, self.is_match)

    def _samples(self, count: int, seed: int | None) -> States:
        return sample_states(self._states, np.array([self.seat], np.int64), count, seed)

    __setstate__ = unpickle

    def __str__(self) -> str:
        return View._as_text(self)

    def _repr_png_(self) -> bytes:
        """What a notebook shows."""
        return View._as_png(self)


class _Playable:
    """What a round and a match share. In a match, these are of the round in play."""

    rules: Rules
    _states: States

    @classmethod
    def _of(cls, rules: Rules, states: States) -> Self:
        game = cls.__new__(cls)
        game._hold(rules, states)
        return game

    def _hold(self, rules: Rules, states: States) -> None:
        self.rules, self._states = rules, states

    @classmethod
    def from_dict(cls, position: Mapping[str, Any]) -> Self:
        """The game at a position. It draws nothing, and raises PositionError for a bad one.

        For a Match, a lone round's position becomes the first round.
        """
        return cls._of(*load_position(position))

    def to_dict(self) -> dict[str, Any]:
        """The position, hidden cards included, ready for JSON."""
        return dump_position(self.rules, self._states)

    def copy(self) -> Self:
        return self._of(self.rules, copy_states(self._states))

    __copy__ = copy

    @property
    def current_player(self) -> int:
        """The seat to move, or the one that moved last once the game is over."""
        return int(self._states["mover"][0])

    @property
    def is_over(self) -> bool:
        return bool(self._states["status"][0] != PLAYING)

    def legal_actions(self) -> list[int]:
        return mask_of(self._states, self.current_player).nonzero()[0].tolist()

    def step(self, action: Action) -> None:
        """Make an action or a Move. An illegal one raises IllegalMoveError and changes nothing.

        In a match, the one that ends a round scores it and deals the next.
        """
        make_action(self._states, action)

    def forfeit(self, seat: int) -> None:
        """End the round, or the whole match, against a seat: all other sides win."""
        if self.is_over:
            raise IllegalMoveError("the game is over; start a new one")
        forfeit_round(self._states[0], self._seat(seat))

    def view(self, seat: int) -> View:
        return View(self.rules, self._states, self._seat(seat))

    def _seat(self, seat: int) -> int:
        return whole_number("seat", seat, 0, self.rules.players - 1)

    def _repr_png_(self) -> bytes:
        return self.view(self.current_player)._repr_png_()


class Game(_Playable):
    """One round. The same rules and seed give the same deal on every version and machine."""

    def __init__(self, rules: Rules | None = None, seed: int | None = None) -> None:
        self._hold(*_deal(rules, seed, match=False))

    __setstate__ = unpickle

    @property
    def turn(self) -> int:
        """How many turns are finished. The winning turn counts."""
        return int(self._states["turn"][0])

    @property
    def ending(self) -> str | None:
        """`won`, `blocked`, `cut_off` or `forfeit`; None while the round goes on."""
        return _ENDINGS[self._states["status"][0]]

    @property
    def winners(self) -> tuple[int, ...]:
        """The winning seats; empty for a draw or a cut-off."""
        return seats_in(self._states["winners"][0])

    def __repr__(self) -> str:
        return f"<Game of {self.rules.players}: {self.view(self.current_player)._standing}>"

    def __str__(self) -> str:
        """The table as the mover sees it. `render.render_text(game)` shows every hand."""
        return str(self.view(self.current_player))


class Match(_Playable):
    """Rounds until the target is reached. The first is dealt as `Game` deals the same seed."""

    def __init__(self, rules: Rules | None = None, seed: int | None = None) -> None:
        self._hold(*_deal(rules, seed, match=True))

    def _hold(self, rules: Rules, states: States) -> None:
        states["is_match"] = True
        self.rules, self._game = rules, Game._of(rules, states)

    @property
    def game(self) -> Game:
        """The round in play, or the last one. A round that you keep stays as it ended."""
        # Scoring here, not in `step`, also serves callers who step the round itself.
        if self._game.is_over and self._game._states["match_status"][0] == PLAYING:
            self._game = self._game.copy()
            finish_round(self._game._states[0])
        return self._game

    @property
    def _states(self) -> States:  # type: ignore[override]
        return self.game._states

    @property
    def round(self) -> int:
        """How many rounds are finished."""
        return int(self._states["round"][0])

    @property
    def totals(self) -> tuple[int, ...]:
        """By seat. Partners both show their team's total."""
        return tuple(self._states["totals"][0, : self.rules.players].tolist())

    @property
    def ending(self) -> str | None:
        """`won`, `cut_off` or `forfeit`; None while the match goes on."""
        return _ENDINGS[self._states["match_status"][0]]

    @property
    def winners(self) -> tuple[int, ...]:
        return seats_in(self._states["match_winners"][0])

    @property
    def loser(self) -> int | None:
        """The seat that lost under penalty points; otherwise None."""
        loser = int(self._states["loser"][0])
        return loser if loser != NOBODY and self.rules.scoring == "penalty_points" else None

    def __repr__(self) -> str:
        return f"<Match of {self.rules.players}: {self._standing}, totals {self.totals}>"

    def __str__(self) -> str:
        return f"Match, {self.rules.scoring} to {self.rules.target}: {self._standing}\n{self.game}"

    @property
    def _standing(self) -> str:
        if self.is_over:
            return f"ended in round {self.round}, winners {self.winners}"
        return f"round {self.round + 1}"
