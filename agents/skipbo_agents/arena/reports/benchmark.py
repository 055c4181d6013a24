"""What the standard benchmark found: by run, by group of training seeds, and between groups."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass
from typing import Any

import numpy as np

from skipbo_agents.arena.reports import text
from skipbo_agents.arena.reports.evaluation import Evaluation, as_json
from skipbo_agents.arena.stats.intervals import (
    EXTRA_DEALS,
    Interval,
    Scores,
    mean_of,
    over_seeds,
    student,
    welch,
)
from skipbo_agents.arena.suite import SUITE, VERSION
from skipbo_env.files import printable
from skipbo_env.kernels.state import Array

OVERALL = "overall"
# Each line of a table, and the tests that it is the mean of.
_LINES = {test.name: [place] for place, test in enumerate(SUITE)} | {OVERALL: [*range(len(SUITE))]}


@dataclass(frozen=True)
class Estimate:
    score: float
    ci95: Interval


@dataclass(frozen=True)
class Run:
    """One agent. Its intervals are over deals."""

    name: str
    scores: dict[str, Estimate]
    """By test, and `overall`."""
    evaluations: tuple[Evaluation, ...]


@dataclass(frozen=True)
class Group:
    """Runs that differ only in their training seed. With several, the intervals are over those."""

    name: str
    scores: dict[str, Estimate]
    runs: tuple[Run, ...]


@dataclass(frozen=True)
class Difference:
    """One group's score minus another's, on the same deals."""

    group: str
    minus: str
    scores: dict[str, Estimate]


@dataclass(frozen=True, repr=False)
class Benchmark:
    """Print it, or read its fields and `rows`."""

    groups: tuple[Group, ...]
    differences: tuple[Difference, ...]
    """The first group against each of the others."""
    tuning: bool

    @property
    def _played(self) -> tuple[Evaluation, ...]:
        return self.groups[0].runs[0].evaluations

    @property
    def is_complete(self) -> bool:
        """False if the tests were shortened."""
        return all(one.games == test.games for one, test in zip(self._played, SUITE, strict=True))

    def rows(self) -> Iterator[dict[str, Any]]:
        """A dict for each run and test, with the columns of `scores.csv`."""
        for group in self.groups:
            for run in group.runs:
                for test, played in zip(SUITE, run.evaluations, strict=True):
                    agent = played.agents[0]
                    yield {
                        "group": group.name,
                        "run": run.name,
                        "test": test.name,
                        "opponent": test.opponent,
                        "games": played.games,
                        "score": agent.score,
                        "score_low": agent.ci95[0],
                        "score_high": agent.ci95[1],
                        "forfeits": agent.forfeits,
                        "trained_against": bool(agent.trained_against),
                    }

    def to_dict(self) -> dict[str, Any]:
        """What `skipbo benchmark --json` prints."""
        tests = [
            {**test._asdict(), "rules": test.rules.to_dict(), "games": played.games}
            for test, played in zip(SUITE, self._played, strict=True)
        ]
        groups = [
            {**_named(group), "runs": [_named(run) | _remarks(run) for run in group.runs]}
            for group in self.groups
        ]
        return as_json(
            benchmark=VERSION,
            tuning=self.tuning,
            complete=self.is_complete,
            tests=tests,
            groups=groups,
            differences=[asdict(difference) for difference in self.differences],
        )

    def __repr__(self) -> str:
        title = f"Skip-Bo benchmark {VERSION}, {'tuning' if self.tuning else 'standard'} deals"
        parts = [title if self.is_complete else f"{title}, shortened: not comparable with others"]
        parts += [self._group_in_words(group) for group in self.groups]
        parts += map(_difference_in_words, self.differences)
        return "\n\n".join(parts)

    def _group_in_words(self, group: Group) -> str:
        seeds = group.runs if len(group.runs) > 1 else ()
        numbers = [f"({number})" for number in range(1, len(seeds) + 1)]
        ending = ["Mean", "95% over seeds"] if seeds else ["Score", "95% interval"]
        table = [["Test", "Opponent", "Games", "Even", *numbers, *ending]]
        familiar = {test for run in group.runs for test in _familiar(run)}
        for line, places in _LINES.items():
            estimate = group.scores[line]
            table.append(
                [
                    line,
                    "" if line == OVERALL else SUITE[places[0]].opponent,
                    f"{sum(self._played[place].games for place in places):,}",
                    text.percent(
                        np.mean([1 / SUITE[place].rules.sides for place in places]).item()
                    ),
                    *(text.marked(run.scores[line].score, line in _familiar(run)) for run in seeds),
                    text.marked(estimate.score, line in familiar),
                    text.span(estimate.ci95),
                ]
            )
        legend = [f"{number} {run.name}" for number, run in zip(numbers, seeds, strict=True)]
        remarks = [
            f"{test.name}: {line}"
            for run in group.runs
            for test, played in zip(SUITE, run.evaluations, strict=True)
            for line in (*played.forfeits_in_words(), *played.cut_off_in_words())
        ]
        if familiar:
            remarks.append(f"* It trained against this opponent, {text.MAY_FLATTER}.")
        heading = map(printable, [group.name, *legend])
        return "\n".join([*heading, text.plain_table(table, left=2), *remarks])


def _difference_in_words(difference: Difference) -> str:
    table = [["Test", "Difference", "95% interval"]] + [
        [line, f"{100 * estimate.score:+.1f}", text.span(estimate.ci95, "+.1f")]
        for line, estimate in difference.scores.items()
    ]
    heading = f"{difference.group} minus {difference.minus}, in points, paired by deal"
    return f"{printable(heading)}\n{text.plain_table(table)}"


def _named(scored: Group | Run) -> dict[str, Any]:
    return {"name": scored.name, "scores": {k: asdict(v) for k, v in scored.scores.items()}}


def _familiar(run: Run) -> list[str]:
    """The tests whose opponent it trained against."""
    tests = zip(SUITE, run.evaluations, strict=True)
    return [test.name for test, played in tests if played.agents[0].trained_against]


def _remarks(run: Run) -> dict[str, Any]:
    forfeits = sum(played.agents[0].forfeits for played in run.evaluations)
    return {"forfeits": forfeits, "trained_against": _familiar(run)}


def summarise(played: Mapping[str, Sequence[Sequence[Evaluation]]], tuning: bool) -> Benchmark:
    """`played[group][run][test]`."""
    groups = [_group(name, [_run(tests) for tests in runs]) for name, runs in played.items()]
    differences = [_difference(groups[0], other) for other in groups[1:]]
    return Benchmark(tuple(groups), tuple(differences), tuning)


def _run(tests: Sequence[Evaluation]) -> Run:
    scores = _over_deals([played.deal_scores()[:, 0] for played in tests])
    return Run(tests[0].agents[0].name, scores, tuple(tests))


def _over_deals(by_test: Sequence[Array]) -> dict[str, Estimate]:
    parts = list(map(Scores.of, by_test))
    return {line: Estimate(*mean_of([parts[p] for p in places])) for line, places in _LINES.items()}


def _mean_deals(runs: Sequence[Run]) -> list[Array]:
    """By test and deal: the mean over the runs."""
    tests = zip(*(run.evaluations for run in runs), strict=True)
    return [np.mean([played.deal_scores()[:, 0] for played in test], axis=0) for test in tests]


def _seeds(runs: Sequence[Run], line: str) -> list[float]:
    return [run.scores[line].score for run in runs]


def _group(name: str, runs: Sequence[Run]) -> Group:
    """All runs meet the same deals, so their spread misses the deals' luck. Both errors count."""
    scores = _over_deals(_mean_deals(runs))
    for line, estimate in scores.items() if len(runs) > 1 else ():
        mean, (low, high) = estimate.score, estimate.ci95
        half = student(0, *over_seeds(_seeds(runs, line)))[1]
        low, high = mean - math.hypot(half, mean - low), mean + math.hypot(half, high - mean)
        scores[line] = Estimate(mean, (max(low, 0.0), min(high, 1.0)))
    return Group(name, scores, tuple(runs))


def _difference(one: Group, other: Group) -> Difference:
    """Its error is that of the deals, which both groups share, and that of each group's seeds."""
    luck: list[tuple[float, float]] = []  # by test: the deals' variance, and its freedom
    for ours, theirs in zip(_mean_deals(one.runs), _mean_deals(other.runs), strict=True):
        deals = len(ours)
        luck.append(((deals * np.var(ours - theirs) + EXTRA_DEALS) / deals**2, deals - 1))
    scores = {}
    for line, places in _LINES.items():
        mean = one.scores[line].score - other.scores[line].score
        errors = [(luck[place][0] / len(places) ** 2, luck[place][1]) for place in places]
        errors += [over_seeds(_seeds(group.runs, line)) for group in (one, other)]
        low, high = welch(mean, errors)
        scores[line] = Estimate(mean, (max(low, -1.0), min(high, 1.0)))
    return Difference(one.name, other.name, scores)
