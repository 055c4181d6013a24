"""The arena's figures. They are made without pyplot, so they need no display."""

import io
import warnings
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from skipbo_agents.arena.stats.intervals import Interval, Scores
from skipbo_env.files import printable

if TYPE_CHECKING:
    from skipbo_agents.arena.reports.evaluation import Evaluation
    from skipbo_agents.arena.reports.tournament import Tournament

_LONGEST_NAME = 32
_AS_TEXT: dict[str, Any] = {"parse_math": False, "usetex": False}


class Plot(Figure):
    """A figure that a notebook shows even if pyplot was never imported."""

    def _repr_png_(self) -> bytes:
        return png(self)


def png(figure: Figure) -> bytes:
    picture = io.BytesIO()
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")  # the tables spell the name
        figure.savefig(picture, format="png", dpi=120, bbox_inches="tight")
    return picture.getvalue()


def plot_evaluation(result: "Evaluation") -> Figure:
    figure = Plot(figsize=(10, 3.4), layout="constrained")
    left, right = figure.subplots(1, 2)
    names = [agent.name for agent in result.agents]
    scores = [100 * agent.score for agent in result.agents]
    _dots(left, names, scores, [(100 * a.ci95[0], 100 * a.ci95[1]) for a in result.agents])
    left.set(xlim=(-2, 102), xlabel="Score, %, with its 95% interval")
    by_deal = result.deal_scores()[:, 0]
    deals = np.unique(np.linspace(1, len(by_deal), 200).astype(int))
    totals, squares = np.cumsum(by_deal)[deals - 1], np.cumsum(by_deal**2)[deals - 1]
    bands = [Scores(*sums).interval() for sums in zip(deals, totals, squares, strict=True)]
    games = deals * result.games // result.deals
    right.fill_between(games, *100 * np.transpose(bands), alpha=0.2, linewidth=0)
    right.plot(games, 100 * totals / deals)
    right.set(ylim=(-2, 102), xlabel="Matches" if result.match else "Games")
    right.set_ylabel(f"Score of {_label(names[0])}, %", **_AS_TEXT)
    right.grid(alpha=0.3)
    return figure


def plot_ratings(result: "Tournament") -> Figure:
    ratings = result.ratings
    figure = Plot(figsize=(7, 1.2 + 0.4 * len(ratings)), layout="constrained")
    axes = figure.subplots()
    axes.axvline(0, color="grey", linewidth=1)
    _dots(axes, [r.name for r in ratings], [r.elo for r in ratings], [r.ci95 for r in ratings])
    axes.set_xlabel("Elo (greedy = 0), with its 95% interval")
    return figure


def plot_head_to_head(result: "Tournament") -> Figure:
    names = [rating.name for rating in result.ratings]
    scores = 100 * np.array([[result.score(a, b) for b in names] for a in names], float)
    side = 3 + 0.55 * len(names)
    figure = Plot(figsize=(side + 1, side), layout="constrained")
    axes = figure.subplots()
    image = axes.imshow(scores, cmap="RdBu", vmin=0, vmax=100)
    figure.colorbar(image, label="The row's score against the column, %", shrink=0.8)
    places, labels = range(len(names)), list(map(_label, names))
    axes.set_xticks(places, labels, rotation=40, ha="right", rotation_mode="anchor", **_AS_TEXT)
    axes.set_yticks(places, labels, **_AS_TEXT)
    for row, column in np.argwhere(~np.isnan(scores)):
        score = scores[row, column]
        colour = "white" if abs(score - 50) > 30 else "black"
        axes.text(column, row, f"{score:.0f}", ha="center", va="center", color=colour)
    return figure


def _dots(
    axes: Axes, names: Sequence[str], values: Sequence[float], intervals: Sequence[Interval]
) -> None:
    places = range(len(names))
    axes.hlines(places, *np.transpose(intervals), linewidth=2)
    axes.plot(values, places, "o", markersize=5)
    axes.set_yticks(places, list(map(_label, names)), **_AS_TEXT)
    axes.set_ylim(len(names) - 0.5, -0.5)
    axes.grid(axis="x", alpha=0.3)


def _label(name: str) -> str:
    name = printable(name)
    return name if len(name) <= _LONGEST_NAME else "..." + name[3 - _LONGEST_NAME :]
