"""The best turns in a position, judged from one seat's view alone."""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cache

import numpy as np

from skipbo_agents.champion import Champion
from skipbo_agents.champion.choice import (
    MAX_REFINED,
    choose,
    follow,
    judge,
    new_memory,
    result,
    write_actions,
)
from skipbo_agents.champion.lookahead import waiting_chance
from skipbo_agents.search.turn import MAX_NODES
from skipbo_env import Move, SkipBoError, View
from skipbo_env.kernel_access import states_of
from skipbo_env.kernels.many import MAX_PLAN
from skipbo_env.kernels.piles import copy_states
from skipbo_env.kernels.state import PLAYING, Array
from skipbo_env.legality import move_of

_WAITING_SAMPLES = 100


@dataclass(frozen=True)
class Line:
    """A turn, up to its discard or to the play after which a hidden card shows."""

    moves: tuple[Move, ...]
    chance: float
    """Of winning the round after these moves, if the champion plays every seat from there."""

    def __str__(self) -> str:
        ends = self.moves[-1].kind != "play" or self.chance == 1
        return f"{self.chance:6.1%}  {listed(self.moves)}{'' if ends else ' ...'}"


@dataclass(frozen=True)
class PositionAnalysis:
    seat: int
    chance: float
    """The seat's chance of winning the round."""
    turns: tuple[Line, ...]
    """The best first. Empty unless it is the seat's move."""

    def __str__(self) -> str:
        lines = [f"Seat {self.seat} wins this round with a chance of {self.chance:.1%}."]
        if self.turns:
            lines += ["The best turns (... goes on once a hidden card has shown):"]
        return "\n".join([*lines, *map(str, self.turns)])


def listed(moves: Iterable[Move]) -> str:
    return " ".join(map(str, moves))


@cache
def _weights() -> Array:
    return Champion()._parameters


def _chance(score: float) -> float:
    return round(1 / (1 + math.exp(-max(score, -50))), 9)


def analyse_view(view: View, count: int) -> PositionAnalysis:
    if view.is_over:
        return PositionAnalysis(view.seat, result(states_of(view)[0], view.seat), ())
    if view.hidden_card_shows:
        raise SkipBoError("this view waits for a hidden card; analyse view.sample_game(seed)")
    if view.current_player != view.seat:
        chance = waiting_chance(states_of(view)[0], _weights(), _WAITING_SAMPLES)
        return PositionAnalysis(view.seat, chance, ())
    lines = best_lines(view, count)
    return PositionAnalysis(view.seat, lines[0].chance, lines)


def best_lines(view: View, count: int) -> tuple[Line, ...]:
    memory, actions = new_memory(MAX_NODES), np.empty(MAX_PLAN, np.int8)
    choose(states_of(view)[0], memory, _weights(), MAX_REFINED)
    scores = memory.lines[0]["score"][: memory.lines[0]["count"]]
    lines = []
    for line in np.argsort(-scores, kind="stable")[:count].tolist():
        ahead, moves = copy_states(states_of(view)), []
        for action in actions[: write_actions(memory, line, actions)].tolist():
            moves.append(move_of(ahead, action))
            follow(ahead[0], action)
        lines.append(Line(tuple(moves), _chance(scores[line])))
    return tuple(lines)


def chance_after(view: View, moves: Iterable[Move]) -> float:
    """What `best_lines` would say of a line, which need not be among those it tries."""
    ahead = copy_states(states_of(view))
    for move in moves:
        follow(ahead[0], move.action)
    if ahead["status"][0] != PLAYING:
        return result(ahead[0], view.seat)
    return _chance(judge(ahead[0], new_memory(1), _weights()))
