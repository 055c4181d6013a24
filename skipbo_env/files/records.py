"""A played round or match that replays exactly, and JSON Lines files of them."""

import json
import warnings
from collections.abc import Generator, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, fields
from functools import cached_property, lru_cache
from typing import Any

import numpy as np

from skipbo_env.base.checks import MAX_SEED, flag, whole_number
from skipbo_env.base.errors import CutShortWarning, IllegalMoveError, RecordError, shorten
from skipbo_env.files import FilePath, naming, open_atomic, printable
from skipbo_env.files.parse import parse_json
from skipbo_env.files.text import MAX_TEXT, read_lines
from skipbo_env.game import Game, Match
from skipbo_env.kernels import single
from skipbo_env.kernels.actions import PASS
from skipbo_env.rules import Rules, resolve_rules
from skipbo_env.rules.lenient import (
    check_version,
    tidy_flag,
    tidy_keys,
    tidy_name,
    tidy_number,
    tidy_rules,
)

VERSION = 1
_ACTIONS = frozenset(range(PASS + 1))


@dataclass(frozen=True)
class Result:
    """How a round or a match ended."""

    ending: str
    """`won`, `blocked`, `cut_off` or `forfeit`."""
    winners: tuple[int, ...]
    totals: tuple[int, ...] | None = None
    """By seat, for a match."""


@dataclass(frozen=True)
class Record:
    """A round or a match, finished or not, from a `seed` or from a `position`."""

    rules: Rules
    actions: Sequence[int] = field(repr=False)
    """Numbers or Moves; kept as a tuple of numbers."""
    seed: int | None = None
    position: Mapping[str, Any] | None = field(default=None, hash=False, repr=False)
    match: bool = False
    players: Sequence[str] = ()
    """Names by seat, or none."""
    forfeit: int | None = None
    """The seat that forfeited after the last action."""
    notes: Mapping[str, Any] = field(default_factory=dict, hash=False)
    """Anything that JSON can hold."""

    def __post_init__(self) -> None:
        def keep(name: str, value: object) -> None:
            object.__setattr__(self, name, value)

        keep("rules", resolve_rules(self.rules, {}))
        keep("actions", _actions(self.actions))
        keep("match", flag("match", self.match, RecordError))
        keep("players", _names(self.players, self.rules.players))
        keep("notes", _notes(self.notes))
        if (self.seed is None) == (self.position is None):
            raise RecordError("a record starts from a seed or from a position; give exactly one")
        if self.seed is not None:
            keep("seed", whole_number("seed", self.seed, 0, MAX_SEED, RecordError))
        else:
            start = self.start()
            if start.rules != self.rules:
                raise RecordError("the record's rules differ from its position's; use the same")
            keep("position", start.to_dict())
        if self.forfeit is not None:
            last_seat = self.rules.players - 1
            keep("forfeit", whole_number("forfeit", self.forfeit, 0, last_seat, RecordError))

    def start(self) -> Game | Match:
        """A new game, before the first action."""
        kind = Match if self.match else Game
        if self.position is None:
            return kind(self.rules, self.seed)
        return kind.from_dict(self.position)

    def replay(self) -> Game | Match:
        """A new game, after the last action and any forfeit."""
        game = self.start()
        index = single.step_all(game._states, np.array(self.actions, np.int64), self.match)
        if index < len(self.actions):
            try:
                game.step(self.actions[index])
            except IllegalMoveError as error:
                raise RecordError(
                    f"actions[{index}] does not replay ({error}); "
                    "check the record's rules, seed and actions"
                ) from None
        if self.forfeit is not None:
            if game.is_over:
                raise RecordError("a game that has ended can't be forfeited; remove 'forfeit'")
            game.forfeit(self.forfeit)
        return game

    @cached_property
    def result(self) -> Result | None:
        """None if the game is unfinished."""
        game = self.replay()
        if game.ending is None:
            return None
        return Result(game.ending, game.winners, game.totals if isinstance(game, Match) else None)

    def to_json(self) -> str:
        """One line of ASCII, with no line end."""
        values = {
            "version": VERSION,
            "rules": self.rules.to_dict(),
            "match": self.match,
            # As text, since many JSON readers round numbers past 53 bits.
            "seed": None if self.seed is None else str(self.seed),
            "position": self.position,
            "players": self.players,
            "forfeit": self.forfeit,
            "result": _write_result(self.result),
            "notes": self.notes or None,
            "actions": self.actions,
        }
        given = {key: value for key, value in values.items() if value is not None}
        line = json.dumps(given, separators=(",", ":"))
        if len(line) >= MAX_TEXT:
            raise RecordError("the record is over the limit of 16 MB; shorten it or its notes")
        return line

    @classmethod
    def from_json(cls, line: str) -> "Record":
        """Read one line, and check that it replays to the result that it states."""
        try:
            return _read_record(parse_json(line))
        except json.JSONDecodeError as error:
            raise RecordError(_bad_syntax(line, error)) from None


def write_records(path: FilePath, records: Iterable[Record]) -> None:
    """Replace the file, one record a line. A generator is written as it runs."""
    with open_atomic(path) as file:
        for record in [records] if isinstance(records, Record) else records:
            file.write(record.to_json().encode("ascii") + b"\n")


def read_records(path: FilePath) -> Generator[Record, None, None]:
    """Each record in turn, in constant memory.

    A file that was cut short gives its whole games, and then a CutShortWarning.
    """
    lines = read_lines(path)
    for whole, (number, line) in enumerate(lines):
        with naming(f"{path}, line {number}"):
            try:
                record = _read_record(parse_json(line))
            except json.JSONDecodeError as error:
                if not _ends_early(line, error) or next(lines, None) is not None:
                    raise RecordError(_bad_syntax(line, error)) from None
                if not whole:
                    raise RecordError("the file was cut short within its first game") from None
                lost = (
                    f"{printable(str(path))} was cut short: the game on line {number} is lost, "
                    f"with any after it; whole games read: {whole}"
                )
                warnings.warn(lost, CutShortWarning, stacklevel=2)
                return
        yield record


def _ends_early(line: str, error: json.JSONDecodeError) -> bool:
    """Whether the line is the start of a record, with no fault before its last token."""
    last_token = error.msg.startswith("Unterminated") or not set(line[error.pos :]) & set(",:]}")
    return line.startswith("{") and last_token and error.msg != "Extra data"


def _bad_syntax(line: str, error: json.JSONDecodeError) -> str:
    return (
        f"{shorten(line, 30)} is not a whole record ({error.msg.lower()}, column {error.colno}); "
        "a record file has one JSON object on each line"
    )


def _read_record(values: Any) -> Record:
    check_version("record", values, VERSION, RecordError)
    if isinstance(values, dict) and "seats" in values:
        raise RecordError("this is a position, not the record of a game")
    keys = ("version", *(each.name for each in fields(Record)), "result")
    values = tidy_keys(values, keys, "the record", RecordError)
    for key in ("version", "rules", "actions"):
        if key not in values:
            raise RecordError(f"the record lacks the key {key!r}; add it")
    record = Record(
        rules=_rules(json.dumps(values["rules"])),
        actions=values["actions"],
        seed=tidy_number(values.get("seed")),
        position=values.get("position"),
        match=tidy_flag(values.get("match", False)),
        players=values.get("players", ()),
        forfeit=tidy_number(values.get("forfeit")),
        notes=values.get("notes", {}),
    )
    replayed, stated = _write_result(record.result), values.get("result")
    if stated is not None and _tidy_result(stated) != replayed:
        raise RecordError(
            f"the record states the result {shorten(stated, 90)}, but replays to "
            f"{replayed or 'an unfinished game'}; mend the actions, or remove 'result'"
        )
    return record


@lru_cache(maxsize=16)
def _rules(text: str) -> Rules:
    """A file's games mostly share theirs, and checking them takes longer than a replay."""
    return tidy_rules(json.loads(text))


def _write_result(result: Result | None) -> dict[str, Any] | None:
    if result is None:
        return None
    totals = {} if result.totals is None else {"totals": list(result.totals)}
    return {"ending": result.ending, "winners": list(result.winners), **totals}


def _tidy_result(stated: Any) -> dict[str, Any]:
    result = tidy_keys(stated, ("ending", "winners", "totals"), "result", RecordError)
    return {
        key: tidy_name(str(value)) if key == "ending" else [*map(tidy_number, _listed(key, value))]
        for key, value in result.items()
    }


def _listed(name: str, value: Any) -> tuple[Any, ...]:
    if isinstance(value, str | Mapping) or not isinstance(value, Iterable):
        raise RecordError(f"{name} must be a list, not {shorten(value)}")
    return tuple(value)


def _actions(value: Any) -> tuple[int, ...]:
    given = _listed("actions", value)
    if set(map(type, given)) == {int} and _ACTIONS.issuperset(given):
        return given
    return tuple(
        whole_number(f"actions[{index}]", tidy_number(action), 0, PASS, RecordError)
        for index, action in enumerate(given)
    )


def _names(value: Any, players: int) -> tuple[str, ...]:
    names = _listed("players", value)
    if len(names) not in (0, players) or not all(isinstance(name, str) for name in names):
        raise RecordError(f"players must be {players} names, or none, not {shorten(value)}")
    return names


def _notes(value: Any) -> dict[str, Any]:
    """A copy as JSON gives it back, so that a record equals itself once saved and read."""
    if not isinstance(value, Mapping):
        raise RecordError(f"notes must be a table, not {shorten(value)}")
    try:
        return dict(parse_json(json.dumps(dict(value), allow_nan=False)))
    except (TypeError, ValueError, RecursionError) as error:
        raise RecordError(f"notes may hold only what JSON can: {error}") from None
