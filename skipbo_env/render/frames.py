"""A record as the tables that a spectator sees, one after each move."""

import json
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from skipbo_env.files import printable
from skipbo_env.files.records import Record
from skipbo_env.game import Game, Match
from skipbo_env.game.legality import move_of
from skipbo_env.game.move import Move
from skipbo_env.render.scene import Scene, scene_of
from skipbo_env.render.words import describe_outcome


@dataclass(frozen=True)
class Frame:
    game: Game  # a copy of the round
    names: Sequence[str] | None
    played: int  # how many of the record's actions are made
    round: int | None  # counted from 1; None outside a match
    move: Move | None = None  # what led here; None for a deal or a forfeit
    outcome: str | None = None  # only once the whole game is over
    totals: tuple[int, ...] = ()  # the match's, where the round does not hold them yet
    note: str = ""  # what the agent noted with the move, as printable lines

    def scene(self, seat: int | None) -> Scene:
        """As that seat sees it, or all-seeing for None."""
        scene = scene_of(self.game if seat is None else self.game.view(seat), self.names)
        status = scene.status
        if self.round is not None and scene.mover is not None:
            status = f"Round {self.round}, {status[0].lower()}{status[1:]}"
        if self.totals:
            scene = scene.with_totals(self.totals)
        return replace(scene, status=self.outcome or status, last_move=self.move)


def frames_of(record: Record) -> Iterator[Frame]:
    """The move that ends a round of a match gives two: the round's end, and the next deal."""
    whole, names = record.start(), record.players or None
    notes = record.notes.get("moves")
    notes = notes if isinstance(notes, dict) else {}

    def current(played: int, move: Move | None = None, note: str = "") -> Frame:
        number = whole.round + (not whole.is_over) if isinstance(whole, Match) else None
        outcome = describe_outcome(whole, names)
        return Frame(round_of(whole).copy(), names, played, number, move, outcome, note=note)

    frame = current(0)
    yield frame
    for played, action in enumerate(record.actions, 1):
        game = round_of(whole)
        move = move_of(game._states, action)
        note = _as_text(notes.get(str(played - 1)))
        whole.step(action)
        if isinstance(whole, Match) and game.is_over and not whole.is_over:
            yield Frame(game, names, played, frame.round, move, totals=whole.totals, note=note)
            frame = current(played)
        else:
            frame = current(played, move, note)
        yield frame
    if record.forfeit is not None:
        whole.forfeit(record.forfeit)
        played = len(record.actions)
        yield current(played, note=_as_text(notes.get(str(played))))


def _as_text(note: object) -> str:
    """An object gets a line for each key, so that a long text in it keeps its paragraphs."""
    if isinstance(note, dict):
        note = "\n".join(f"{key}: {_as_text(value)}" for key, value in note.items())
    elif not isinstance(note, str):
        note = "" if note is None else json.dumps(note, ensure_ascii=False)
    return "\n".join(map(printable, note.strip().expandtabs(4).splitlines()))


def round_of(game: Game | Match) -> Game:
    return game.game if isinstance(game, Match) else game
