"""A person's game against agents. The terminal and the browser table both play through it."""

import hashlib
import re
from collections.abc import Sequence
from dataclasses import replace

from skipbo_agents import shipped
from skipbo_agents.answers import awaited, move_and_note
from skipbo_agents.errors import describe
from skipbo_agents.loading import Agent, AgentError, load
from skipbo_agents.loading.spec import parse
from skipbo_agents.notes import plain
from skipbo_agents.protocols import check_table
from skipbo_env import Game, IllegalMoveError, Match, Move, SkipBoError, View
from skipbo_env.base.checks import whole_number
from skipbo_env.files.records import Record
from skipbo_env.game.legality import Action, action_number, move_of
from skipbo_env.kernel_access import states_of
from skipbo_env.render.frames import round_of
from skipbo_env.render.scene import Scene, scene_of, seat_names
from skipbo_env.render.words import describe_outcome

PERSON = "You"
CHAMPION = "champion-v2"  # the default opponent
_NAME_AND_LEVEL = re.compile(r" *([\w-]+) *(\( *((level *= *)?\d *)?\) *)?", re.ASCII)


class PlaySession:
    """Goes on from the end of a record. Until the game is over, only `record` holds hidden cards.

    `opponents` are what `load` takes, in the order of play after the person. One fills every seat.
    """

    def __init__(self, record: Record, seat: int, opponents: Sequence[str]) -> None:
        self.rules, players = record.rules, record.rules.players
        self.seat = whole_number("seat", seat, 0, players - 1)
        self.opponents = _fill_seats(opponents, players)
        order = [PERSON, *self.opponents]
        by_seat = [order[(other - seat) % players] for other in range(players)]
        self.names = seat_names(players, by_seat)
        self.is_match = record.match
        self.last_move: Move | None = None
        self.ended_round: View | None = None
        """A match's round as the last move ended it, though the next one is dealt already."""
        self._start = replace(record, players=by_seat, notes={**record.notes, "seat": seat})
        self._game = record.replay()
        self._actions, self._forfeit = list(record.actions), record.forfeit
        notes = record.notes.get("moves", {})  # the agents', by the number of the action
        made = map(str, range(len(self._actions))) if isinstance(notes, dict) else ()
        self._notes = {number: notes[number] for number in made if number in notes}
        self._totals_before = self.view.totals
        self._earlier: list[Game | Match] = []  # before each play that may be taken back
        self._agents = {
            other: _seated(name, other, record)
            for other, name in enumerate(by_seat)
            if other != seat
        }

    @property
    def view(self) -> View:
        return self._game.view(self.seat)

    def scene(self, view: View | None = None) -> Scene:
        return scene_of(view or self.view, self.names)

    @property
    def is_over(self) -> bool:
        return self._game.is_over

    @property
    def is_persons_move(self) -> bool:
        return not self.is_over and self._game.current_player == self.seat

    @property
    def has_won(self) -> bool:
        """The game, or else the round that the last move ended."""
        return self.seat in (self.ended_round or self._game).winners

    @property
    def outcome(self) -> str | None:
        return describe_outcome(self._game, self.names)

    @property
    def gains(self) -> tuple[int, ...]:
        """What the last move added to each match total."""
        totals = zip(self.view.totals, self._totals_before, strict=True)
        return tuple(now - before for now, before in totals)

    @property
    def can_undo(self) -> bool:
        return bool(self._earlier) and not self.is_over

    def play(self, action: Action) -> Move:
        """Make the person's move. An illegal one raises IllegalMoveError and changes nothing."""
        view, before = self.view, self._game.copy()
        after = view.after(action)
        move = self._make(action)
        harmless = move.kind == "play" and not after.hidden_card_shows and not after.is_over
        self._earlier = [*self._earlier, before] if harmless else []
        return move

    def undo(self) -> None:
        if not self.can_undo:
            raise IllegalMoveError(
                "nothing can be taken back: only plays of this turn, since a new card last showed"
            )
        self._game, self.last_move = self._earlier.pop(), None
        self._actions.pop()

    def advance(self) -> Move:
        """Make the move of the agent whose turn it is. If it fails, the game is unchanged."""
        if self.is_over or self.is_persons_move:
            raise IllegalMoveError("no agent is to move now")
        seat = self._game.current_player
        try:
            action, note = move_and_note(awaited(self._agents[seat].act(self._game.view(seat))))
        except (Exception, SystemExit) as error:
            cause = error if isinstance(error, SkipBoError) else describe(error)
            raise AgentError(f"{self.names[seat]} failed to move: {cause}") from error
        try:
            move = self._make(action)
        except IllegalMoveError as error:
            raise AgentError(f"{self.names[seat]} chose a wrong move: {error}") from error
        if note is not None:
            self._notes[str(len(self._actions) - 1)] = plain(note)
        return move

    def resign(self) -> None:
        self._game.forfeit(self.seat)
        self._forfeit, self.last_move, self.ended_round = self.seat, None, None
        self._totals_before = self.view.totals

    @property
    def record(self) -> Record:
        """The whole game so far, from which every hidden card follows."""
        notes = {key: note for key, note in self._start.notes.items() if key != "moves"}
        notes |= {"moves": self._notes} if self._notes else {}
        return replace(self._start, actions=self._actions, forfeit=self._forfeit, notes=notes)

    @property
    def open_record(self) -> Record:
        """What the person may have: until the end, their view with unseen cards dealt anew."""
        if self.is_over:
            return self.record
        position = self.view.sample_game(seed=0).to_dict()
        notes = {"seat": self.seat, "hidden_cards": "dealt anew, since the game was not over"}
        return replace(self._start, seed=None, position=position, actions=(), notes=notes)

    def _make(self, action: Action) -> Move:
        game, totals = round_of(self._game), self.view.totals
        move = move_of(states_of(game), action_number(states_of(game), action))
        self._game.step(move)
        self._actions.append(move.action)
        self.last_move, self._totals_before = move, totals
        self.ended_round = game.view(self.seat) if game.is_over and not self.is_over else None
        return move


def _fill_seats(opponents: Sequence[str], players: int) -> list[str]:
    if len(opponents) == 1:
        return list(opponents) * (players - 1)
    if len(opponents) != players - 1:
        raise SkipBoError(
            f"{len(opponents)} opponents don't fit a table of {players} players; "
            f"name one for all seats{f', or {players - 1}' if players > 2 else ''}, "
            "or change the number of players"
        )
    return list(opponents)


def seat_of(record: Record) -> int | None:
    """Where the person sat, if the record comes from a session."""
    seat = record.notes.get("seat")
    return seat if type(seat) is int and 0 <= seat < record.rules.players else None


def opponents_of(record: Record) -> list[str]:
    """A session's own. A record may come from a stranger, so it can name only shipped agents."""
    seat = seat_of(record)
    if seat is None or not record.players:
        return [default_opponent()]
    names = [*record.players[seat + 1 :], *record.players[:seat]]
    for name in names:
        if not is_shipped(name):
            raise AgentError(
                f"the record's player {name!r:.80} is not simply a shipped agent, and a record "
                "is not trusted to load files; name the opponents on the command line"
            )
    return names


def default_opponent() -> str:
    """The first champion stands in where a path has the newer one's name. Nothing hides it."""
    return CHAMPION if is_shipped(CHAMPION) else "champion"


def is_shipped(name: str) -> bool:
    """Whether loading it reads only our own files: a shipped name, with at most a level.

    Another argument could be a path, and so can a newer name itself, if the path exists.
    """
    named = _NAME_AND_LEVEL.fullmatch(name)
    if named is None or named[1].lower() not in shipped.names():
        return False
    try:
        return parse(name).kind == "shipped"
    except AgentError:
        return False


def _seated(name: str, seat: int, record: Record) -> Agent:
    agent = load(name)
    check_table(agent, record.rules)
    if hasattr(agent, "reset"):
        # A hash, so that the game repeats and yet the agent doesn't get the deal's seed.
        digest = hashlib.sha256(f"{seat} {record.to_json()}".encode()).digest()
        try:
            awaited(agent.reset(int.from_bytes(digest[:4])))
        except (Exception, SystemExit) as error:
            raise AgentError(f"{name} failed to start: {describe(error)}") from error
    return agent
