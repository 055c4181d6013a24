"""Adds up the games as they come, in constant memory."""

from collections import Counter

import numpy as np

from skipbo_agents.arena.play.contest import Contest
from skipbo_agents.arena.play.scoring import WHOLE, shares
from skipbo_agents.arena.play.timed_calls import CAUSES
from skipbo_agents.arena.stats.intervals import SPRT_BOUND, Interval, Scores, student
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
        self._scores, self._margins = np.zeros((2, 2, contest.agents), object)

    @property
    def deals(self) -> int:
        return self.games // self.contest.rotations

    @property
    def is_done(self) -> bool:
        return self.games >= self.contest.games or self.decision is not None

    def add(self, rows: Array) -> Array:
        """Count whole deals, up to the one that decides the sequential test. Return their rows."""
        contest = self.contest
        if contest.sprt is not None:
            rows = rows[: self._games_to_decide(rows, *contest.sprt)]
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
        for sums, values in ((self._scores, parts.score), (self._margins, margins)):
            by_deal = self._by_deal(values)
            sums += np.array([by_deal.sum(axis=0), (by_deal**2).sum(axis=0)]).astype(object)
        return rows

    def _by_deal(self, values: Array) -> Array:
        summed: Array = values.reshape(-1, self.contest.rotations, self.contest.agents).sum(axis=1)
        return summed

    def _games_to_decide(self, rows: Array, low: float, high: float) -> int:
        new = self._by_deal(shares(self.contest, self.games, rows).score)[:, 0]
        unit, (total, squares) = WHOLE * self.contest.rotations, self._scores[:, 0]
        running = Scores(
            self.deals + 1 + np.arange(len(new)),
            (total + np.cumsum(new)) / unit,
            (squares + np.cumsum(new**2)) / unit**2,
        )
        decided = np.flatnonzero(abs(running.log_likelihood_ratio(low, high)) >= SPRT_BOUND)
        return int(decided[0] + 1) * self.contest.rotations if len(decided) else len(rows)

    def scores(self, agent: int) -> Scores:
        unit, (total, squares) = WHOLE * self.contest.rotations, self._scores[:, agent]
        return Scores(self.deals, total / unit, squares / unit**2)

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
        return float(self.scores(0).log_likelihood_ratio(*self.contest.sprt))

    @property
    def decision(self) -> str | None:
        """Which of the sequential test's two rates the evidence has chosen, if either."""
        ratio = self.log_likelihood_ratio
        return None if abs(ratio) < SPRT_BOUND else "high" if ratio > 0 else "low"
