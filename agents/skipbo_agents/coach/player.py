"""Why does a player lose? Their losses over many games, by kind of mistake."""

import json
from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path

from skipbo_agents.coach.game import analyse_record
from skipbo_agents.coach.judge import Judge
from skipbo_agents.coach.mistakes import KINDS, OTHER
from skipbo_agents.coach.turn import MISTAKE, Decision, told
from skipbo_env import Game, Match, Record, SkipBoError
from skipbo_env.base.checks import whole_number
from skipbo_env.base.errors import shorten, unknown
from skipbo_env.files import FilePath, printable, write_atomic
from skipbo_env.rules import MAX_PLAYERS


@dataclass(frozen=True)
class Blunder:
    game: int
    """Which record it is from, counting from 0."""
    position: Game | Match = field(repr=False)
    decision: Decision
    source: str = ""
    """The game's file and its number there, if that is known."""

    @property
    def place(self) -> str:
        return f"{self.source or f'game {self.game + 1}'}, move {self.decision.first_action}"


@dataclass(frozen=True)
class PlayerAnalysis:
    player: str | int
    rounds: int
    """That the player took part in."""
    losses: Mapping[str, float]
    """By kind of mistake: the chance of winning that was lost, on average in a round."""
    counts: Mapping[str, float]
    """By kind: how many decisions in a round lost at least one point."""
    worst: tuple[Blunder, ...] = field(repr=False)
    forfeits: int = 0
    """How many games the player forfeited. They are not among the losses."""

    def save_positions(self, folder: FilePath) -> list[Path]:
        """Write the worst positions as files that `skipbo analyse` and `skipbo play` open."""
        paths = []
        for blunder in self.worst:
            name = f"game-{blunder.game + 1}-move-{blunder.decision.first_action}.json"
            paths.append(Path(folder, name))
            write_atomic(paths[-1], json.dumps(blunder.position.to_dict()) + "\n")
        return paths

    def __str__(self) -> str:
        who = printable(self.player) if isinstance(self.player, str) else f"Seat {self.player}"
        labels = {kind: kind for kind in KINDS} | {OTHER: "wrong cards played or kept"}
        total, width = sum(self.losses.values()), max(map(len, labels.values()))
        forfeits = f"{who} also forfeited {self.forfeits:,} game{'s' * (self.forfeits != 1)}."
        lines = [
            f"{who} gave away {100 * total:.1f} points of winning chance a round, "
            f"over {self.rounds:,} round{'s' * (self.rounds != 1)}.",
            *[forfeits] * bool(self.forfeits),
            "",
            f"{'':{width}}  Points a round  Share  Mistakes a round",
        ]
        for kind, loss in sorted(self.losses.items(), key=lambda item: -item[1]):
            share, label = loss / total if total else 0, labels[kind]
            lines.append(
                f"{label:{width}}  {100 * loss:14.1f}  {share:5.0%}  {self.counts[kind]:16.2f}"
            )
        lines += ["", "The worst:"] if self.worst else []
        lines += [told(blunder.place, blunder.decision) for blunder in self.worst]
        return "\n".join(lines)


def analyse_player(
    records: Iterable[Record], player: str | int, count: int, judge: Judge
) -> PlayerAnalysis:
    """The records are read one at a time, and only those of the worst decisions are kept."""
    if not isinstance(player, str):
        player = whole_number("player, as a seat,", player, 0, MAX_PLAYERS - 1)
    losses, counts, rounds, forfeits = dict.fromkeys(KINDS, 0.0), Counter[str](), 0, 0
    worst: dict[Decision, tuple[int, Record, Decision]] = {}
    others: dict[str, None] = {}
    for game, record in enumerate(records):
        if not isinstance(record, Record):
            raise SkipBoError(
                f"expected records, such as read_records gives, not {shorten(record)}"
            )
        names = dict(enumerate(record.players))
        seats = {seat for seat in range(record.rules.players) if player in (seat, names.get(seat))}
        others |= dict.fromkeys(record.players)
        if not seats:
            continue
        analysis = analyse_record(record, judge, wanted=seats.__contains__)
        forfeits += record.forfeit in seats
        rounds += len(analysis.results) * len(seats)
        for decision in (one for turn in analysis.turns for one in turn.decisions):
            if decision.kind is not None:
                losses[decision.kind] += decision.loss
                counts[decision.kind] += decision.loss >= MISTAKE
            if decision.loss >= MISTAKE:  # games on one deal may meet in one position
                worst.setdefault(replace(decision, first_action=0), (game, record, decision))
        worst = dict(sorted(worst.items(), key=lambda entry: -entry[0].loss)[:count])
    if not rounds:
        if isinstance(player, str) and others and player not in others:
            raise SkipBoError(unknown("player", player, map(printable, others)))
        raise SkipBoError(f"the records hold no game of {shorten(player)}; give a name or a seat")
    return PlayerAnalysis(
        player,
        rounds,
        {kind: losses[kind] / rounds for kind in KINDS},
        {kind: counts[kind] / rounds for kind in KINDS},
        tuple(Blunder(game, _before(record, one), one) for game, record, one in worst.values()),
        forfeits,
    )


def _before(record: Record, decision: Decision) -> Game | Match:
    return replace(record, actions=record.actions[: decision.first_action], forfeit=None).replay()
