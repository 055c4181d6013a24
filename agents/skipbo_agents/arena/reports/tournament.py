"""What a tournament found, and its files."""

from collections.abc import Iterator
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any

from skipbo_agents.arena.reports import text
from skipbo_agents.arena.reports.evaluation import Evaluation, as_json, with_luck_if_any
from skipbo_agents.arena.stats.intervals import Interval
from skipbo_agents.arena.storage.formats import json_text, table_text
from skipbo_env.files import write_atomic
from skipbo_env.rules.words import rules_in_words

if TYPE_CHECKING:
    from matplotlib.figure import Figure

FILES = "result.json", "ratings.csv", "pairings.csv", "report.md", "ratings.png", "head_to_head.png"
_PICTURES = "![The ratings](ratings.png)\n\n![The scores head to head](head_to_head.png)"


@dataclass(frozen=True)
class AdjustedRating:
    """With the luck of the cards taken out."""

    elo: float
    ci95: Interval
    score: float


@dataclass(frozen=True)
class Rating:
    name: str
    elo: float
    ci95: Interval
    score: float
    """The mean over its opponents."""
    games: int
    forfeits: int
    luck_adjusted: AdjustedRating | None = None


@dataclass(frozen=True)
class Skipped:
    """An entrant that could not be loaded."""

    name: str
    error: str


@dataclass(frozen=True, repr=False)
class Tournament:
    """Print it, `plot` it, or read its fields and `rows`."""

    ratings: tuple[Rating, ...]
    """The best first."""
    pairings: tuple[Evaluation, ...]
    gauntlet: bool
    skipped: tuple[Skipped, ...]
    _folders: tuple[int, ...] = field(compare=False)
    """Each pairing's number. A late entrant's come last, wherever it stands among the agents."""

    def score(self, agent: str, opponent: str) -> float | None:
        """One agent's score against another, where 0.5 is even; None if they did not meet."""
        scores = [
            one.score
            for pairing in self.pairings
            for one, other in (pairing.agents, pairing.agents[::-1])
            if (one.name, other.name) == (agent, opponent)
        ]
        return sum(scores) / len(scores) if scores else None

    def rows(self) -> Iterator[dict[str, Any]]:
        """A dict for each agent, with the columns of `ratings.csv`."""
        for rank, rating in enumerate(self.ratings, 1):
            yield {
                "rank": rank,
                "name": rating.name,
                **text.columns("elo", rating, "elo"),
                "score": rating.score,
                "games": rating.games,
                "forfeits": rating.forfeits,
                **text.columns("luck_adjusted_elo", rating.luck_adjusted, "elo"),
            }

    def plot(self) -> "Figure":
        """The ratings with their intervals."""
        from skipbo_agents.arena.reports.plots import plot_ratings  # slow to load

        return plot_ratings([(one.name, one.elo, one.ci95) for one in self.ratings])

    def to_dict(self) -> dict[str, Any]:
        """What `skipbo tournament --json` prints."""
        return as_json(
            ratings=[with_luck_if_any(rating) for rating in self.ratings],
            gauntlet=self.gauntlet,
            pairings=[pairing.to_dict() for pairing in self.pairings],
            skipped=[asdict(entrant) for entrant in self.skipped],
            **({"luck_judge": judge} if (judge := self.pairings[0].luck_judge) else {}),
        )

    def __repr__(self) -> str:
        return text.plain(self.sections())

    def sections(self) -> list[text.Section]:
        first: dict[object, str] = {}  # a broken entrant fails alike in every pairing
        for number, pairing in zip(self._folders, self.pairings, strict=True):
            records = pairing.forfeit_records
            kinds = ((one.players[one.forfeit or 0], one.notes["cause"]) for one in records)
            for kind, line in zip(kinds, pairing.forfeits_in_words(), strict=True):
                first.setdefault(kind, f"Pairing {number}: {line}")
            first |= {(number, s): f"Pairing {number}: {s}" for s in pairing.cut_off_in_words()}
        skipped = (f"Skipped {one.name}: {' '.join(one.error.split())}" for one in self.skipped)
        return [
            text.Section("", (), [self._title()]),
            text.Section("Standings", self._ratings()),
            text.Section("Head to head", self._head_to_head()),
            *text.usage([agent for pairing in self.pairings for agent in pairing.agents]),
            text.Section("", (), [*first.values(), *skipped]),
        ]

    def _title(self) -> str:
        first = self.pairings[0]
        return (
            f"{'Gauntlet' if self.gauntlet else 'Round robin'}, "
            f"{text.counted(first.games, 'match' if first.match else 'game')} a pairing, "
            f"{'' if first.contest.paired else 'each dealt afresh, '}"
            f"{first.seed_in_words}: {rules_in_words(first.rules, first.match)}"
            + (f"; luck judged by {first.luck_judge}" if first.luck_judge else "")
        )

    def _ratings(self) -> text.Table:
        adjusted = ["Elo without luck", "95% interval"] if self.pairings[0].luck_judge else []
        return [["Agent", "Elo", "95% interval", *adjusted, "Score", "Games", "Forfeits"]] + [
            [
                rating.name,
                *_elo_cells(rating),
                *(_elo_cells(rating.luck_adjusted) if rating.luck_adjusted else ()),
                text.percent(rating.score),
                f"{rating.games:,}",
                f"{rating.forfeits:,}",
            ]
            for rating in self.ratings
        ]

    def _head_to_head(self) -> text.Table:
        names = [rating.name for rating in self.ratings]
        table = [["Score against", *(f"({rank})" for rank in range(1, len(names) + 1))]]
        for rank, name in enumerate(names, 1):
            scores = (self.score(name, other) for other in names)
            table.append(
                [f"({rank}) {name}", *("-" if s is None else text.percent(s) for s in scores)]
            )
        return table


def _elo_cells(rating: Rating | AdjustedRating) -> tuple[str, str]:
    return f"{rating.elo:+.0f}", text.span(rating.ci95, "+.0f", 1) if any(rating.ci95) else "fixed"


def write_files(result: Tournament, folder: Path) -> None:
    from skipbo_agents.arena.reports.plots import plot_head_to_head, png

    names = [rating.name for rating in result.ratings]
    contents: tuple[str | bytes, ...] = (
        json_text(result.to_dict()),
        table_text(result.rows()),
        table_text(map(_row, result._folders, result.pairings)),
        f"# Skip-Bo tournament\n\n{text.markdown(result.sections())}\n\n{_PICTURES}\n",
        png(result.plot()),
        png(plot_head_to_head(names, [[result.score(a, b) for b in names] for a in names])),
    )
    for name, content in zip(FILES, contents, strict=True):
        write_atomic(folder / name, content)


def _row(number: int, pairing: Evaluation) -> dict[str, object]:
    agent, opponent = pairing.agents
    counts = ("wins", "losses", "draws", "forfeits", "stock_margin")
    return {
        "pairing": number,
        "agent": agent.name,
        "opponent": opponent.name,
        "games": pairing.games,
        **text.columns("score", agent, "score"),
        **{name: getattr(agent, name) for name in counts},
        **text.columns("luck_adjusted_score", agent.luck_adjusted, "score"),
    }
