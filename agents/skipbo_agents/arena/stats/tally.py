"""Adds up the games as they come, in constant memory."""

import math
from collections import Counter
from typing import Any

import numpy as np

from skipbo_agents.arena.play.contest import Contest
from skipbo_agents.arena.play.scoring import LUCK_STEPS, WHOLE, shares
from skipbo_agents.arena.stats.intervals import (
    SPRT_BOUND,
    AdjustedScores,
    Interval,
    Scores,
    student,
)
from skipbo_agents.programs.faults import CAUSES
from skipbo_env.kernels.state import CUT_OFF, Array

_MARGIN_STEPS = 1000  # to a card. Sums of whole numbers don't depend on how the games are grouped


class Tally:
    def __init__(self, contest: Contest) -> None:
        self.contest = contest
        self.games = 0
        self.totals: Counter[str] = Counter()  # of turns, rounds and how they ended
        self.wins, self.losses, self.actions = np.zeros((3, contest.agents), np.int64)
        self.forfeits = np.zeros((contest.agents, len(CAUSES)), np.int64)
        self.seat_games, self.seat_scores = np.zeros(
            (2, contest.rules.players, contest.agents), int
        )
        # By agent: the sum over deals, and the sum of squares. Python's integers can't overflow.
        self._scores, self._margins, self._adjusted = np.zeros((3, 2, contest.agents), object)

    @property
    def deals(self) -> int:
        return self.games // self.contest.rotations

    @property
    def is_done(self) -> bool:
        return self.games >= self.contest.games or self.may_stop

    @property
    def may_stop(self) -> bool:
        """Whether a rule for stopping early is met."""
        return self.decision is not None or self.is_precise

    @property
    def is_precise(self) -> bool:
        wanted = self.contest.precision
        return wanted is not None and self.games > 0 and self.reach <= wanted

    @property
    def reach(self) -> float:
        """The furthest that any agent's interval goes from its score."""
        return max(float(self.deciding(agent).reach()) for agent in range(self.contest.agents))

    @property
    def expected_games(self) -> int:
        """For showing progress. The reach shrinks with the root of the games."""
        wanted, most = self.contest.precision, self.contest.games
        if wanted is None:
            return most
        if self.is_done:
            return self.games
        guess = self.games * (self.reach / wanted) ** 2 if self.games else 1 / wanted**2
        return min(math.ceil(guess), most)

    def add(self, rows: Array) -> Array:
        """Count whole deals, up to the one at which the run may stop. Return their rows."""
        contest = self.contest
        if contest.sprt is not None or contest.precision is not None:
            rows = rows[: self._games_to_stop(rows)]
        parts = shares(contest, self.games, rows)
        self.games += len(rows)
        for name in ("turns", "rounds", "blocked", "cut_off"):
            self.totals[name] += int(rows[name].sum(dtype=np.int64))
        self.totals["cut_off_matches"] += int((rows["ending"] == CUT_OFF).sum()) * contest.match
        self.wins += parts.won.sum(axis=0)
        self.losses += (parts.score == 0).sum(axis=0)
        actions = rows["actions"][:, : contest.rules.players]
        self.actions += np.einsum("gs,gsa->a", actions, parts.seats, dtype=np.int64)
        games, agents = parts.forfeited.nonzero()
        np.add.at(self.forfeits, (agents, rows["cause"][games]), 1)
        self.seat_games += parts.seats.sum(axis=0)
        self.seat_scores += np.einsum("ga,gsa->sa", parts.score, parts.seats)
        margins = np.rint(parts.margin * _MARGIN_STEPS).astype(np.int64)
        summed = [(self._scores, parts.score), (self._margins, margins)]
        for sums, values in summed + [(self._adjusted, parts.adjusted)] * contest.luck:
            by_deal = self._by_deal(values)
            sums += np.array([by_deal.sum(axis=0), (by_deal**2).sum(axis=0)]).astype(object)
        return rows

    def _by_deal(self, values: Array) -> Array:
        summed: Array = values.reshape(-1, self.contest.rotations, self.contest.agents).sum(axis=1)
        return summed

    def _games_to_stop(self, rows: Array) -> int:
        contest, parts = self.contest, shares(self.contest, self.games, rows)
        new = self._by_deal(parts.adjusted if contest.luck else parts.score)
        total, squares = self._adjusted if contest.luck else self._scores
        deals = self.deals + 1 + np.arange(len(new))[:, None]
        sums = total + new.cumsum(axis=0), squares + (new**2).cumsum(axis=0)
        running = self._in_games(contest.luck, deals, *sums)
        stops = np.zeros(len(new), bool)
        if contest.sprt is not None:
            stops |= abs(running.log_likelihood_ratio(*contest.sprt)[:, 0]) >= SPRT_BOUND
        if contest.precision is not None:
            stops |= running.reach().max(axis=1) <= contest.precision
        return int(stops.argmax() + 1) * contest.rotations if stops.any() else len(rows)

    def _in_games(self, adjusted: bool, deals: Any, total: Any, squares: Any) -> Scores:
        unit = (LUCK_STEPS if adjusted else WHOLE) * self.contest.rotations
        sums = total / unit, squares / unit**2
        if isinstance(total, np.ndarray):
            sums = sums[0].astype(float), sums[1].astype(float)
        return (AdjustedScores if adjusted else Scores)(deals, *sums)

    def scores(self, agent: int) -> Scores:
        return self._in_games(False, self.deals, *self._scores[:, agent])

    def adjusted(self, agent: int) -> Scores:
        return self._in_games(True, self.deals, *self._adjusted[:, agent])

    def deciding(self, agent: int) -> Scores:
        """The scores that the rules for stopping look at."""
        return self.adjusted(agent) if self.contest.luck else self.scores(agent)

    def margin(self, agent: int) -> tuple[float, Interval | None]:
        unit, (total, squares) = _MARGIN_STEPS * self.contest.rotations, self._margins[:, agent]
        deals, mean = self.deals, total / unit / self.deals
        if deals == 1:
            return mean, None
        rules = self.contest.rules
        # As if one more deal had been off by a whole stock: a few alike don't prove no spread.
        spread = (deals * squares - total**2) / unit**2 / deals + rules.stock_size**2
        low, high = student(mean, spread / deals**2, deals - 1)
        most = float(rules.stock_size * rules.players // rules.sides)
        return mean, (max(low, -most), min(high, most))

    @property
    def log_likelihood_ratio(self) -> float:
        if self.contest.sprt is None or not self.games:
            return 0.0
        return float(self.deciding(0).log_likelihood_ratio(*self.contest.sprt))

    @property
    def decision(self) -> str | None:
        """Which of the sequential test's two rates the evidence has chosen, if either."""
        ratio = self.log_likelihood_ratio
        return None if abs(ratio) < SPRT_BOUND else "high" if ratio > 0 else "low"
