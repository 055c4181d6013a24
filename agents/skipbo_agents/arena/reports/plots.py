"""The arena's figures. They are made without pyplot, so they need no display."""

import io
import warnings
from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from skipbo_agents.arena.stats.intervals import Interval, Scores
from skipbo_env.files import printable
from skipbo_env.kernels.state import Array

_LONGEST_NAME = 32
_AS_TEXT: dict[str, Any] = {"parse_math": False, "usetex": False}

Dot = tuple[str, float, Interval]  # a name, its figure and how sure that is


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


def plot_evaluation(scores: Sequence[Dot], by_deal: Array, played: int, match: bool) -> Figure:
    """`by_deal` has the first agent's scores, from the `played` games."""
    figure = Plot(figsize=(10, 3.4), layout="constrained")
    left, right = figure.subplots(1, 2)
    _dots(left, scores, scale=100)
    left.set(xlim=(-2, 102), xlabel="Score, %, with its 95% interval")
    deals = np.unique(np.linspace(1, len(by_deal), 200).astype(int))
    totals, squares = np.cumsum(by_deal)[deals - 1], np.cumsum(by_deal**2)[deals - 1]
    bands = [Scores(*sums).interval() for sums in zip(deals, totals, squares, strict=True)]
    games = deals * played // len(by_deal)
    right.fill_between(games, *100 * np.transpose(bands), alpha=0.2, linewidth=0)
    right.plot(games, 100 * totals / deals)
    right.set(ylim=(-2, 102), xlabel="Matches" if match else "Games")
    right.set_ylabel(f"Score of {_label(scores[0][0])}, %", **_AS_TEXT)
    right.grid(alpha=0.3)
    return figure


def plot_ratings(ratings: Sequence[Dot]) -> Figure:
    figure = Plot(figsize=(7, 1.2 + 0.4 * len(ratings)), layout="constrained")
    axes = figure.subplots()
    axes.axvline(0, color="grey", linewidth=1)
    _dots(axes, ratings)
    axes.set_xlabel("Elo (greedy = 0), with its 95% interval")
    return figure


def plot_head_to_head(names: Sequence[str], table: Sequence[Sequence[float | None]]) -> Figure:
    scores = 100 * np.array(table, float)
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


def _dots(axes: Axes, dots: Sequence[Dot], scale: float = 1) -> None:
    names, values, intervals = zip(*dots, strict=True)
    places = range(len(names))
    axes.hlines(places, *scale * np.transpose(intervals), linewidth=2)
    axes.plot(scale * np.array(values), places, "o", markersize=5)
    axes.set_yticks(places, list(map(_label, names)), **_AS_TEXT)
    axes.set_ylim(len(names) - 0.5, -0.5)
    axes.grid(axis="x", alpha=0.3)


def _label(name: str) -> str:
    name = printable(name)
    return name if len(name) <= _LONGEST_NAME else "..." + name[3 - _LONGEST_NAME :]
