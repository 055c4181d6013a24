"""A chunk of work, and what comes back from playing it."""

from dataclasses import dataclass, field

from skipbo_agents.arena.play.contest import Contest
from skipbo_agents.arena.play.entry import Entry
from skipbo_agents.arena.play.timed_calls import Fault
from skipbo_env.kernels.state import Array


@dataclass(frozen=True)
class Task:
    """Some games of a contest. With none, the agents are only loaded."""

    contest: Contest
    entries: tuple[Entry, ...]
    games: range
    move_time: float
    debug: bool = False  # stop at the first fault
    records: bool = False
    stacks: bool = False  # print where a worker hangs or crashes
    one_by_one: bool = False  # even if the agents could play many games at once


@dataclass(frozen=True)
class Played:
    """Games in a row, as bare actions."""

    actions: bytes
    lengths: list[int]
    seconds: Array  # by agent
    faults: dict[int, tuple[int, Fault]] = field(default_factory=dict)  # by game: seat and fault
    together: bool = False  # whether the agents played many games at once
