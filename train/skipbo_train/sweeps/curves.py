"""The learning curves of a sweep: for each group, the mean over its seeds and their range."""

import math
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from skipbo_train.run.folder import Folder
from skipbo_train.run.logs import Curve, curves_in

if TYPE_CHECKING:
    from matplotlib.figure import Figure

PANELS_ACROSS = 3
DASHES = ("-", "--", ":", "-.")  # for each ten groups, as the colours come round again


def plot_curves(groups: Mapping[str, Sequence[Path]]) -> "Figure":
    """One panel for each opponent of the runs' periodic evaluation."""
    from matplotlib.figure import Figure

    panels: dict[str, dict[str, list[Curve]]] = {}
    for group, folders in groups.items():
        for folder in folders:
            for opponent, curve in curves_in(Folder(folder).history().rows).items():
                panels.setdefault(opponent, {}).setdefault(group, []).append(curve)
    across, down = min(len(panels), PANELS_ACROSS), math.ceil(len(panels) / PANELS_ACROSS)
    size = (3 + 4 * across, 0.6 + 3.4 * down + 0.2 * len(groups))
    figure = Figure(figsize=size, dpi=120, layout="constrained")
    figure.suptitle("Mean over the seeds; a band runs from the worst seed to the best")
    lines = {}
    for place, (opponent, by_group) in enumerate(panels.items(), start=1):
        axes = figure.add_subplot(down, across, place)
        for group, curves in by_group.items():
            steps = sorted({step for curve in curves for step in curve})
            won = 100 * np.array([np.interp(steps, [*c], [*c.values()]) for c in curves])
            dashes, colour = divmod(list(groups).index(group), 10)
            style = f"C{colour}o{DASHES[dashes % len(DASHES)]}"
            name = f"{group} ({len(groups[group])} seed{'s' * (len(groups[group]) > 1)})"
            (lines[name],) = axes.plot(steps, won.mean(0), style, markersize=3)
            axes.fill_between(steps, won.min(0), won.max(0), color=f"C{colour}", alpha=0.2, lw=0)
        axes.set(xlabel="steps", ylabel="games won (%)", xlim=(0, None), ylim=(0, 100))
        axes.set_title(f"against {opponent}", loc="left", parse_math=False)
        axes.grid(alpha=0.3)
    legend = figure.legend(lines.values(), lines, loc="outside lower left", frameon=False)
    for text in legend.get_texts():
        text.set_parse_math(False)
    return figure
