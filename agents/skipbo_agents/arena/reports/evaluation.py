"""What an evaluation found."""

import json
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass, field
from importlib.metadata import version
from typing import TYPE_CHECKING, Any

import numpy as np

from skipbo_agents.arena.play.contest import JUDGE, Contest
from skipbo_agents.arena.play.scoring import LUCK_STEPS, WHOLE, columns, shares, spell_out
from skipbo_agents.arena.reports import text
from skipbo_agents.arena.stats.intervals import SPRT_BOUND, Interval, Scores
from skipbo_agents.arena.stats.tally import Tally
from skipbo_agents.arena.storage.game_rows import GameRows
from skipbo_agents.arena.trained_against import Training
from skipbo_agents.notes import USAGE
from skipbo_agents.programs.faults import CAUSES
from skipbo_env import Rules, SkipBoError
from skipbo_env.files import printable
from skipbo_env.files.records import Record
from skipbo_env.kernels.state import CUT_OFF, Array
from skipbo_env.rules.words import rules_in_words

if TYPE_CHECKING:
    from matplotlib.figure import Figure

VERSION = 1
IN_WORDS = {
    "error": "raised an error",
    "illegal": "chose an illegal action",
    "timeout": "ran out of time",
    "crash": "ended its process",
}


@dataclass(frozen=True)
class Estimate:
    score: float
    ci95: Interval

    @classmethod
    def of(cls, scores: Scores) -> "Estimate":
        return cls(scores.mean, scores.interval())


@dataclass(frozen=True)
class AgentResult:
    """How one agent did. A field or a team is one agent."""

    name: str
    wins: int
    losses: int
    """Forfeits included."""
    draws: int
    """Drawn and cut-off games, and shared wins."""
    forfeits: int
    score: float
    """The share of games won, a draw split by seats."""
    ci95: Interval
    stock_margin: float
    """The best opposing stock minus the own, at the end of a round, on average."""
    stock_margin_ci95: Interval | None
    score_by_seat: tuple[float, ...]
    forfeit_causes: dict[str, int]
    actions: int
    seconds_per_move: float = field(compare=False)
    trained_against: tuple[str, ...] = field(default=(), compare=False)
    """Its opponents here that its recipe names as opponents in training."""
    luck_adjusted: Estimate | None = None
    """With `luck`: the same true score, estimated with the luck of the cards taken out."""
    trained_at: str | None = field(default=None, compare=False)
    """The rules of its training, if it is a run that plays at other rules here."""
    usage: dict[str, int] | None = field(default=None, compare=False)
    """The calls, bad replies and tokens that its notes have counted."""


@dataclass(frozen=True)
class Sprt:
    """The sequential test of the first agent's score."""

    low: float
    high: float
    decision: str | None
    """`low`, `high`, or None if the games ran out first."""
    log_likelihood_ratio: float


@dataclass(frozen=True)
class Precision:
    """How far the intervals were to reach at most, and whether the games sufficed."""

    wanted: float
    reached: bool


@dataclass(frozen=True, repr=False)
class Evaluation:
    """Print it, `plot` it, or read its fields and `rows`. Timings don't count for equality."""

    games: int
    agents: tuple[AgentResult, ...]
    rules: Rules
    match: bool
    seed: int | None
    """None where it is secret."""
    deals: int
    rounds: int
    turns: int
    blocked_rounds: int
    cut_off_rounds: int
    sprt: Sprt | None
    forfeit_records: tuple[Record, ...] = field(compare=False)
    """The first forfeit of each agent for each cause. Its `notes` hold the details."""
    contest: Contest = field(compare=False)
    _game_rows: GameRows = field(compare=False)
    cut_off_matches: int = 0
    """Those that reached `max_rounds` with no winner."""
    luck_judge: str | None = None
    """With `luck`: the agent whose values measured it."""
    precision: Precision | None = None

    @property
    def actions(self) -> int:
        return sum(agent.actions for agent in self.agents)

    def rows(self) -> Iterator[dict[str, Any]]:
        """A dict for each game, with the columns of `games.csv`; ready for `pandas.DataFrame`."""
        keys, names = columns(self.contest), [agent.name for agent in self.agents]
        for first, rows in self._game_rows:
            for values in spell_out(self.contest, names, first, rows):
                yield dict(zip(keys, values, strict=True))

    def deal_scores(self, luck_adjusted: bool = False) -> Array:
        """By deal and agent: the mean score over one game from each seat."""
        contest = self.contest
        if luck_adjusted and not contest.luck:
            raise SkipBoError("these games' luck was not measured; evaluate with luck=True")
        blocks = (shares(contest, *block) for block in self._game_rows)
        scores = np.concatenate([one.adjusted if luck_adjusted else one.score for one in blocks])
        unit = LUCK_STEPS if luck_adjusted else WHOLE
        means: Array = scores.reshape(-1, contest.rotations, contest.agents).mean(axis=1) / unit
        return means

    def plot(self) -> "Figure":
        """The scores with their intervals, and how they settled as the games went by."""
        from skipbo_agents.arena.reports.plots import plot_evaluation  # slow to load

        scores = [(agent.name, agent.score, agent.ci95) for agent in self.agents]
        return plot_evaluation(scores, self.deal_scores()[:, 0], self.games, self.match)

    def to_dict(self) -> dict[str, Any]:
        """What `skipbo eval --json` prints."""
        open_records = () if self.contest.secret else self.forfeit_records  # they hold seeds
        return as_json(
            games=self.games,
            agents=[with_luck_if_any(agent) for agent in self.agents],
            deals=self.deals,
            seed=self.seed,
            rules=self.rules.to_dict(),
            match=self.match,
            actions=self.actions,
            turns=self.turns,
            rounds=self.rounds,
            blocked_rounds=self.blocked_rounds,
            cut_off_rounds=self.cut_off_rounds,
            cut_off_matches=self.cut_off_matches,
            sprt=self.sprt and asdict(self.sprt),
            forfeit_records=[json.loads(record.to_json()) for record in open_records],
            **({"luck_judge": self.luck_judge} if self.luck_judge else {}),
            **({"precision": asdict(self.precision)} if self.precision else {}),
        )

    @property
    def seed_in_words(self) -> str:
        return "seed not shown" if self.seed is None else f"seed {self.seed}"

    def __repr__(self) -> str:
        return text.plain(self.sections())

    def sections(self) -> list[text.Section]:
        played = text.counted(self.games, "match" if self.match else "game")
        rules = rules_in_words(self.rules, self.match)
        length = f"{self.actions / self.games:,.0f} actions in {self.turns / self.games:,.0f} turns"
        if self.match:
            length += f" and {self.rounds / self.games:.1f} rounds"
        stopped = f"Rounds blocked: {self.blocked_rounds:,}; cut off: {self.cut_off_rounds:,}."
        if self.match:
            stopped += f" Matches cut off: {self.cut_off_matches:,}."
        title = f"{played} from {text.counted(self.deals, 'deal')}, {self.seed_in_words}: {rules}"
        remarks = [
            f"A {'match' if self.match else 'game'} took {length}. {stopped}",
            *self.cut_off_in_words(),
            *self._familiar(),
            *self._luck_in_words(),
            *self._verdict(),
            *self._precision_in_words(),
            *self.forfeits_in_words(),
        ]
        tables = {"Standings": self._scores(), "Without luck": self._adjusted()}
        tables["Details"] = self._details()
        if self.sprt and self.sprt.decision:
            tables = {"Games": [[row[0], *row[3:]] for row in self._scores()]}
        return [
            text.Section("", (), [title, *self._seating()]),
            *(text.Section(name, table) for name, table in tables.items() if len(table) > 1),
            *text.usage(self.agents),
            text.Section("", (), remarks),
        ]

    def _seating(self) -> Iterator[str]:
        if self.contest.has_field:
            sides, even = self.rules.sides, text.percent(1 / self.rules.sides)
            yield f"The second agent is a field of {sides - 1}; an equal first agent scores {even}."

    def _scores(self) -> text.Table:
        header = ["Agent", "Score", "95% interval", "Wins", "Losses", "Draws", "Forfeits"]
        return [header] + [
            [a.name, text.marked(a.score, bool(a.trained_against)), text.span(a.ci95)]
            + [f"{count:,}" for count in (a.wins, a.losses, a.draws, a.forfeits)]
            for a in self.agents
        ]

    def _adjusted(self) -> text.Table:
        return [["Agent", f"Without luck, judged by {self.luck_judge}", "95% interval"]] + [
            [agent.name, text.percent(one.score), text.span(one.ci95)]
            for agent in self.agents
            if (one := agent.luck_adjusted)
        ]

    def _luck_in_words(self) -> Iterator[str]:
        first = self.agents[0]
        if first.luck_adjusted and np.ptp(first.luck_adjusted.ci95) > np.ptp(first.ci95):
            yield "The plain interval is the narrower one here, so --luck saves no games."

    def _precision_in_words(self) -> Iterator[str]:
        if (precision := self.precision) is not None:
            scores = "scores without luck" if self.luck_judge else "scores"
            points = f"{100 * precision.wanted:g} point{'s' * (precision.wanted != 0.01)}"
            if precision.reached:
                yield f"Precision: the {scores} are known to within {points}."
            elif self.sprt is None or self.sprt.decision is None:
                yield f"Precision: the games ran out before {points}; start anew with more."

    def _details(self) -> text.Table:
        header = ["Agent", "Stock margin", "95% interval", "Score by seat, %", "Time a move"]
        return [header] + [
            [
                agent.name,
                f"{agent.stock_margin:+.2f}",
                text.span(agent.stock_margin_ci95, "+.2f", 1),
                " ".join(f"{100 * score:5.1f}" for score in agent.score_by_seat),
                text.duration(agent.seconds_per_move) if agent.actions else "-",
            ]
            for agent in self.agents
        ]

    def _verdict(self) -> Iterator[str]:
        if (test := self.sprt) is None:
            return
        low, high, name = text.percent(test.low), text.percent(test.high), self.agents[0].name
        finding = {
            "high": f"{name} scores at least {high} rather than at most {low}",
            "low": f"{name} scores at most {low} rather than at least {high}",
            None: f"undecided between {low} and {high}; start anew with more games",
        }[test.decision]
        ratio = f"{test.log_likelihood_ratio:+.2f} of +-{SPRT_BOUND:.2f}"
        title = "SPRT without luck" if self.luck_judge else "SPRT"
        yield f"{title}: {finding} (log-likelihood ratio {ratio})."
        if test.decision:
            yield (
                "The test stops when the games happen to lean one way, so they give no estimate. "
                "For a score, play without --sprt and with another seed."
            )

    def _familiar(self) -> Iterator[str]:
        for agent in self.agents:
            if agent.trained_against:
                met = " and ".join(agent.trained_against)
                yield f"* {agent.name} trained against {met}, {text.MAY_FLATTER}."
            if agent.trained_at:
                yield f"{agent.name} was trained under other rules: {agent.trained_at}."

    def cut_off_in_words(self) -> Iterator[str]:
        """A line for each limit of the rules that stopped a game."""
        unit, stopped = "rounds" if self.match else "turns", Counter[str]()
        limit = getattr(self.rules, f"max_{unit}")
        for _, rows in self._game_rows if self.cut_off_rounds or self.cut_off_matches else ():
            for length in rows[unit][rows["ending"] == CUT_OFF]:
                stopped[f"max_{unit}={limit}" if length >= limit else "An endless turn"] += 1
        for cause, count in stopped.items():
            games = text.counted(count, "match" if self.match else "game")
            yield f"{cause} cut off {games} with no winner; each counts as a draw."

    def forfeits_in_words(self) -> Iterator[str]:
        """A line for each agent and cause."""
        for record in self.forfeit_records:
            agent = self.agents[forfeiter(self.contest, record)]
            cause, game = record.notes["cause"], record.notes["game"]
            yield printable(
                f"{agent.name} {IN_WORDS[cause]} in "
                f"{text.counted(agent.forfeit_causes[cause], 'game')}, first in game {game}: "
                f"{record.notes['detail']}"
            )


def as_json(**values: Any) -> dict[str, Any]:
    """The values as JSON gives them back, with the versions that wrote them."""
    stamped = {**values, "version": VERSION, "skipbo_version": version("skipbo")}
    return dict(json.loads(json.dumps(stamped)))


def with_luck_if_any(result: Any) -> dict[str, Any]:
    """A dataclass as a dict, without the fields that only some results have."""
    rare = ("luck_adjusted", "trained_at", "usage")
    return {k: v for k, v in asdict(result).items() if k not in rare or v is not None}


def forfeiter(contest: Contest, record: Record) -> int:
    game = record.notes["game"]
    return int(contest.seating(range(game, game + 1))[0, record.forfeit])


def conclude(
    tally: Tally,
    names: Sequence[str],
    spent: Array,
    forfeits: Sequence[Record],
    game_rows: GameRows,
    training: Sequence[Training],
) -> Evaluation:
    contest, agents = tally.contest, []
    for index, name in enumerate(names):
        wins, losses = int(tally.wins[index]), int(tally.losses[index])
        causes = dict(zip(CAUSES, tally.forfeits[index].tolist(), strict=True))
        used = spent[index, 1:]
        by_seat = tally.seat_scores[:, index] / tally.seat_games[:, index] / WHOLE
        agents.append(
            AgentResult(
                name,
                wins,
                losses,
                tally.games - wins - losses,
                sum(causes.values()),
                tally.scores(index).mean,
                tally.scores(index).interval(),
                *tally.margin(index),
                tuple(by_seat.tolist()),
                {cause: count for cause, count in causes.items() if count},
                int(tally.actions[index]),
                float(spent[index, 0] / max(tally.actions[index], 1)),
                training[index].met_among(training),
                Estimate.of(tally.adjusted(index)) if contest.luck else None,
                training[index].rules_other_than(contest.rules),
                dict(zip(USAGE, map(int, used), strict=True)) if used.any() else None,
            )
        )
    return Evaluation(
        games=tally.games,
        agents=tuple(agents),
        rules=contest.rules,
        match=contest.match,
        seed=None if contest.secret else contest.seed,
        deals=tally.games // contest.per_deal,
        rounds=tally.totals["rounds"],
        turns=tally.totals["turns"],
        blocked_rounds=tally.totals["blocked"],
        cut_off_rounds=tally.totals["cut_off"],
        sprt=contest.sprt and Sprt(*contest.sprt, tally.decision, tally.log_likelihood_ratio),
        forfeit_records=tuple(forfeits),
        contest=contest,
        _game_rows=game_rows,
        cut_off_matches=tally.totals["cut_off_matches"],
        luck_judge=JUDGE if contest.luck else None,
        precision=Precision(contest.precision, tally.is_precise) if contest.precision else None,
    )
