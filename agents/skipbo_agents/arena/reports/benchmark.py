"""What the standard benchmark found: by run, by group of training seeds, and between groups."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass
from statistics import fmean
from typing import Any

from skipbo_agents.arena.reports import text
from skipbo_agents.arena.reports.evaluation import Estimate, Evaluation, as_json, with_luck_if_any
from skipbo_agents.arena.reports.groups import LINES, OVERALL, Runs, differences, group_scores
from skipbo_agents.arena.suite import SUITE, VERSION
from skipbo_env.files import printable

_ADJUSTED = ["Without luck", "95% interval"]


@dataclass(frozen=True)
class Run:
    """One agent. Its intervals are over deals."""

    name: str
    scores: dict[str, Estimate]
    """By test, and `overall`."""
    evaluations: tuple[Evaluation, ...]
    luck_adjusted: dict[str, Estimate] | None = None
    """With `luck`: as `scores`, with the luck of the cards taken out."""


@dataclass(frozen=True)
class Group:
    """Runs that differ only in their training seed. With several, the intervals are over those."""

    name: str
    scores: dict[str, Estimate]
    runs: tuple[Run, ...]
    luck_adjusted: dict[str, Estimate] | None = None


@dataclass(frozen=True)
class Difference:
    """One group's score minus another's, on the same deals."""

    group: str
    minus: str
    scores: dict[str, Estimate]
    luck_adjusted: dict[str, Estimate] | None = None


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
                        **text.columns("score", agent, "score"),
                        "forfeits": agent.forfeits,
                        "trained_against": bool(agent.trained_against),
                        **text.columns("luck_adjusted_score", agent.luck_adjusted, "score"),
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
            differences=[with_luck_if_any(difference) for difference in self.differences],
            **({"luck_judge": judge} if (judge := self._played[0].luck_judge) else {}),
        )

    def __repr__(self) -> str:
        parts = (filter(None, [printable(one.title), text.plain([one])]) for one in self.sections())
        return "\n\n".join(map("\n".join, parts))

    def sections(self) -> list[text.Section]:
        title = f"Skip-Bo benchmark {VERSION}, {'tuning' if self.tuning else 'standard'} deals"
        if judge := self._played[0].luck_judge:
            title += f", luck judged by {judge}"
        title += "" if self.is_complete else ", shortened: not comparable with others"
        runs = (run for group in self.groups for run in group.runs)
        return [
            text.Section("", (), [title]),
            *map(self._group_in_words, self.groups),
            *map(_difference_in_words, self.differences),
            *text.usage([played.agents[0] for run in runs for played in run.evaluations]),
        ]

    def _group_in_words(self, group: Group) -> text.Section:
        seeds = group.runs if len(group.runs) > 1 else ()
        numbers = [f"({number})" for number in range(1, len(seeds) + 1)]
        ending = ["Mean", "95% over seeds"] if seeds else ["Score", "95% interval"]
        ending += _ADJUSTED if group.luck_adjusted else []
        table = [["Test", "Opponent", "Games", "Even", *numbers, *ending]]
        familiar = {test for run in group.runs for test in _familiar(run)}
        for line, places in LINES.items():
            even = fmean(1 / SUITE[place].rules.sides for place in places)
            row = [
                line,
                "" if line == OVERALL else SUITE[places[0]].opponent,
                f"{sum(self._played[place].games for place in places):,}",
                text.percent(even),
                *(text.marked(run.scores[line].score, line in _familiar(run)) for run in seeds),
                text.marked(group.scores[line].score, line in familiar),
                text.span(group.scores[line].ci95),
            ]
            if adjusted := group.luck_adjusted:
                row += [text.percent(adjusted[line].score), text.span(adjusted[line].ci95)]
            table.append(row)
        legend = [f"{number} {run.name}" for number, run in zip(numbers, seeds, strict=True)]
        remarks = [
            f"{test.name}: {line}"
            for run in group.runs
            for test, played in zip(SUITE, run.evaluations, strict=True)
            for line in (*played.forfeits_in_words(), *played.cut_off_in_words())
        ]
        if familiar:
            remarks.append(f"* It trained against this opponent, {text.MAY_FLATTER}.")
        return text.Section(group.name, table, [*legend, *remarks])


def _difference_in_words(difference: Difference) -> text.Section:
    kinds = list(filter(None, (difference.scores, difference.luck_adjusted)))
    table = [["Test", "Difference", "95% interval", *_ADJUSTED * (len(kinds) - 1)]]
    for line in LINES:
        table.append([line])
        for estimate in (scores[line] for scores in kinds):
            table[-1] += [f"{100 * estimate.score:+.1f}", text.span(estimate.ci95, "+.1f")]
    heading = f"{difference.group} minus {difference.minus}, in points, paired by deal"
    return text.Section(heading, table)


def _named(scored: Group | Run) -> dict[str, Any]:
    kinds = {"scores": scored.scores, "luck_adjusted": scored.luck_adjusted}
    lines = {key: {k: asdict(v) for k, v in kind.items()} for key, kind in kinds.items() if kind}
    return {"name": scored.name, **lines}


def _familiar(run: Run) -> list[str]:
    """The tests whose opponent it trained against."""
    tests = zip(SUITE, run.evaluations, strict=True)
    return [test.name for test, played in tests if played.agents[0].trained_against]


def _remarks(run: Run) -> dict[str, Any]:
    forfeits = sum(played.agents[0].forfeits for played in run.evaluations)
    return {"forfeits": forfeits, "trained_against": _familiar(run)}


def summarise(played: Mapping[str, Sequence[Sequence[Evaluation]]], tuning: bool) -> Benchmark:
    """`played[group][run][test]`."""
    luck = next(iter(played.values()))[0][0].luck_judge is not None

    def both(estimate: Callable[..., dict[str, Estimate]], *groups: Runs) -> Any:
        return estimate(*groups, False), estimate(*groups, True) if luck else None

    def run(tests: Sequence[Evaluation]) -> Run:
        plain, adjusted = both(group_scores, [tests])
        return Run(tests[0].agents[0].name, plain, tuple(tests), adjusted)

    groups = []
    for name, runs in played.items():
        plain, adjusted = both(group_scores, runs)
        groups.append(Group(name, plain, tuple(map(run, runs)), adjusted))
    (first, ours), *others = played.items()
    minus = [Difference(first, name, *both(differences, ours, runs)) for name, runs in others]
    return Benchmark(tuple(groups), tuple(minus), tuning)
