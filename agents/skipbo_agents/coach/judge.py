"""The champion whose opinion the coach gives."""

import math
import os
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cache

import numpy as np

from skipbo_agents.champion import Champion
from skipbo_agents.champion.choice import (
    MAX_REFINED,
    chance_at_end,
    choose,
    follow,
    judge,
    new_memory,
    write_actions,
)
from skipbo_agents.champion.lookahead import waiting_chance
from skipbo_agents.champion.network import FOR_MATCH
from skipbo_agents.coach.ganging_up import after_ganging_up
from skipbo_agents.loading import load
from skipbo_agents.search.turn import MAX_NODES
from skipbo_agents.shipped import SHIPPED
from skipbo_env import Move, SkipBoError, View
from skipbo_env.base.errors import shorten
from skipbo_env.files import FilePath
from skipbo_env.game.legality import move_of
from skipbo_env.kernel_access import states_of
from skipbo_env.kernels.many import MAX_PLAN
from skipbo_env.kernels.piles import copy_states, seats_in
from skipbo_env.kernels.state import PLAYING, Array, States

JudgeLike = Champion | FilePath | None
_WAITING_SAMPLES = 100


@cache
def _strongest() -> object:
    """By its file, since a user's folder may have its name."""
    return load(SHIPPED["champion-v2"].made_from)


@dataclass(frozen=True)
class Line:
    """A turn, up to its discard or to the play after which a hidden card shows."""

    moves: tuple[Move, ...]
    chance: float
    """Of winning the round after these moves, if the champion plays every seat from there."""
    match_chance: float | None = None
    """Likewise of the match, if there is one and the judge plays for it."""

    def __str__(self) -> str:
        ends = self.moves[-1].kind != "play" or self.chance == 1
        match = "" if self.match_chance is None else f"{self.match_chance:6.1%}  "
        return f"{self.chance:6.1%}  {match}{listed(self.moves)}{'' if ends else ' ...'}"


def listed(moves: Iterable[Move]) -> str:
    return " ".join(map(str, moves))


class Judge:
    """It judges from one seat's view alone."""

    def __init__(self, given: JudgeLike = None) -> None:
        agent: object = _strongest() if given is None else given
        if isinstance(agent, str | os.PathLike):
            agent = load(agent)
        if not isinstance(agent, Champion) or agent.level != 1:
            raise SkipBoError(
                f"{shorten(given)} can't be the judge; give champion-v1, champion-v2 or a run of "
                "a champion recipe, at level 1"
            )
        self._agent = agent

    def best_lines(self, view: View, count: int) -> tuple[Line, ...]:
        """The mover's, the best first: for the match, if the judge plays for it."""
        start, actions = _as_judged(view), np.empty(MAX_PLAN, np.int8)
        memory = new_memory(MAX_NODES, self._weights(start))
        choose(start[0], memory, self._weights(start), MAX_REFINED)
        scores = memory.lines[0]["score"][: memory.lines[0]["count"]]
        lines = []
        for line in np.argsort(-scores, kind="stable")[:count].tolist():
            ahead, moves = copy_states(start), []
            for action in actions[: write_actions(memory, line, actions)].tolist():
                moves.append(move_of(ahead, action))
                follow(ahead[0], action)
            chances = self._chances(ahead) if self._for_match(ahead) else [_chance(scores[line])]
            lines.append(Line(tuple(moves), *chances))
        return tuple(lines)

    def line(self, view: View, moves: Iterable[Move]) -> Line:
        """What `best_lines` would say of a line, which need not be among those it tries."""
        ahead, moves = _as_judged(view), tuple(moves)
        for move in moves:
            follow(ahead[0], move.action)
        return Line(moves, *self._chances(ahead))

    def idle_chances(self, view: View) -> tuple[float, float | None]:
        """Of the round and the match, for a seat that waits or once the round is over."""
        return self._chances(_as_judged(view), waits=True)

    def _weights(self, view: States) -> Array:
        return self._agent.network(view["players"][0])

    def _for_match(self, view: States) -> bool:
        return bool(view["is_match"][0] and self._weights(view)[FOR_MATCH])

    def _chances(self, view: States, waits: bool = False) -> tuple[float, float | None]:
        """The view must be a copy."""
        of_match = None
        if self._for_match(view):
            winners = seats_in(view["match_winners"][0]) or range(view["players"][0])
            seats_a_side = view["players"][0] / view["sides"][0]
            if view["match_status"][0] == PLAYING:
                of_match = round(after_ganging_up(view[0], self._chance(view, waits)), 9)
            else:
                of_match = float((view["viewer"][0] in winners) * seats_a_side / len(winners))
        view["is_match"] = False
        return self._chance(view, waits), of_match

    def _chance(self, view: States, waits: bool) -> float:
        weights = self._weights(view)
        memory = new_memory(1, weights)
        if view["status"][0] != PLAYING:
            seat = int(view["viewer"][0])
            return round(chance_at_end(view[0], seat, memory, weights), 9)
        if waits:
            return waiting_chance(view[0], weights, _WAITING_SAMPLES)
        return _chance(judge(view[0], memory, weights))


def _as_judged(view: View) -> States:
    """A copy. The formula for a match takes later rounds to be even, so a head start has none."""
    states = copy_states(states_of(view))
    states["is_match"] &= not states["head_lead"].any()
    return states


def _chance(score: float) -> float:
    return round(1 / (1 + math.exp(-max(score, -50))), 9)
