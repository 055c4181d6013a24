"""A chunk of work, and what comes back from playing it."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

from skipbo_agents.arena.play.contest import Contest
from skipbo_agents.arena.play.entry import Entry
from skipbo_agents.programs.faults import Fault
from skipbo_agents.protocols import is_async, is_batched, is_compiled
from skipbo_env.kernels.state import Array

MOVE_TIME = 10.0  # seconds, for a program, unless another limit is given
MOST_AT_ONCE = 1024  # games


class Traits(NamedTuple):
    """What is learned of an agent by loading it."""

    together: bool = False  # it moves in many games in one call
    games: int = 1  # that one process of it takes at once
    repeats: bool = True  # the same game brings the same moves
    move_time: float | None = None  # the limit that it asks for

    @classmethod
    def of(cls, agent: object) -> "Traits":
        return cls(
            is_compiled(agent) or is_batched(agent),
            MOST_AT_ONCE if is_async(agent) else 1,
            getattr(agent, "repeats", True) is not False,
            getattr(agent, "move_time", None),
        )


@dataclass(frozen=True)
class Played:
    """Games in a row, as bare actions."""

    actions: bytes
    lengths: list[int]
    spent: Array  # by agent: seconds, and then each of `USAGE`
    faults: dict[int, tuple[int, Fault]] = field(default_factory=dict)  # by game: seat and fault
    notes: dict[int, dict[str, Any]] = field(default_factory=dict)  # by game and action


@dataclass(frozen=True)
class Task:
    """Some games of a contest."""

    contest: Contest
    entries: tuple[Entry, ...]
    games: range = range(0)
    traits: tuple[Traits, ...] = ()
    move_time: float | None = None
    launcher: tuple[str, ...] = ()
    concurrency: int = 1
    cores: int = 1  # that its programs may keep busy
    debug: bool = False  # stop at the first fault
    stacks: bool = False  # a program prints where it hangs
    refuses_misfits: bool = True  # agents that are not made for the table; else they forfeit
    records: bool = False
    spool: Path | None = None  # where each game is saved as soon as it ends
    finished: Mapping[int, Played] = field(default_factory=dict)  # from there
    book: int = 0  # whose it is

    @property
    def together(self) -> bool:
        return all(traits.together for traits in self.traits)

    def limit(self, agent: int) -> float:
        """Seconds for a move. In a contest all have the same."""
        own = None if self.contest.secret else self.traits[agent].move_time
        usual = MOVE_TIME if self.entries[agent].is_program else float("inf")
        return self.move_time or own or usual
