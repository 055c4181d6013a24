"""The chance of winning over a game."""

from collections.abc import Sequence

from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator, PercentFormatter

from skipbo_agents.arena.reports.plots import Plot
from skipbo_agents.coach.turn import TurnAnalysis


def plot_game(
    turns: Sequence[TurnAnalysis], rounds: Sequence[Sequence[float]], names: list[str], sides: int
) -> Figure:
    figure = Plot(figsize=(9, 3.8), layout="constrained")
    axes = figure.subplots()
    numbered = list(enumerate(turns, 1))
    for side in range(sides):
        colour, label = f"C{side}", " and ".join(names[side::sides])
        for played, results in enumerate(rounds):
            in_round = [(x, turn) for x, turn in numbered if turn.round == played]
            own = [(x, turn) for x, turn in in_round if turn.seat % sides == side]
            ends = [x + 1 for x, _ in in_round[-1:]]
            axes.plot(
                [x for x, _ in own] + ends,
                [turn.chance for _, turn in own] + [results[side]] * len(ends),
                color=colour,
                label=None if played else f" {label}",  # a legend drops names that start with _
            )
            for x, turn in own:
                if turn.mistake:
                    size = 15 + 600 * turn.loss
                    axes.scatter(x, turn.chance, size, colour, marker="v", zorder=3)
    axes.scatter([], [], 30, "grey", marker="v", label=" a mistake, sized by its cost")
    axes.set(xlabel="Turn", ylabel="Chance of winning the round", ylim=(-0.02, 1.02))
    axes.xaxis.set_major_locator(MaxNLocator(integer=True))
    axes.yaxis.set_major_formatter(PercentFormatter(1))
    axes.grid(alpha=0.3)
    for text in axes.legend().get_texts():
        text.set_parse_math(False)
    return figure
