"""A recorded game, turn by turn, against the champion's choices."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import groupby
from operator import itemgetter
from typing import TYPE_CHECKING

from skipbo_agents.coach.mistakes import kind_of
from skipbo_agents.coach.position import analyse_view, best_lines, chance_after, listed
from skipbo_env import Game, Match, Move, View
from skipbo_env.checks import whole_number
from skipbo_env.kernel_access import states_of
from skipbo_env.legality import move_of
from skipbo_env.records import Record
from skipbo_env.render.scene import seat_names

if TYPE_CHECKING:
    from matplotlib.figure import Figure

MISTAKE = 0.01  # a smaller loss is within the network's own error
_SHOWN = 3


@dataclass(frozen=True)
class Decision:
    """The moves of a turn up to the next hidden card, where the player decides anew."""

    first_action: int
    played: tuple[Move, ...]
    best: tuple[Move, ...]
    chance: float
    loss: float
    kind: str | None
    """The kind of mistake, if there is any loss."""


@dataclass(frozen=True)
class TurnAnalysis:
    seat: int
    round: int
    turn: int
    """Rounds and turns count from 0 here, and from 1 in print."""
    decisions: tuple[Decision, ...] = field(repr=False)

    @property
    def first_action(self) -> int:
        """Where the turn starts in the record's actions."""
        return self.decisions[0].first_action

    @property
    def chance(self) -> float:
        """The seat's chance of winning the round as the turn began, for all that it knew."""
        return self.decisions[0].chance

    @property
    def loss(self) -> float:
        """How much of that chance the turn gave away."""
        return sum(decision.loss for decision in self.decisions)

    @property
    def played(self) -> tuple[Move, ...]:
        return tuple(move for decision in self.decisions for move in decision.played)

    @property
    def best(self) -> tuple[Move, ...]:
        """The moves played before the turn's worst decision, and then the best line."""
        worst = self._worst
        if not worst.loss:
            return self.played
        return self.played[: worst.first_action - self.first_action] + worst.best

    @property
    def mistake(self) -> str | None:
        """The kind of the worst decision, if the turn lost at least one point."""
        return self._worst.kind if self.loss >= MISTAKE else None

    @property
    def _worst(self) -> Decision:
        return max(self.decisions, key=lambda decision: decision.loss)


@dataclass(frozen=True)
class GameAnalysis:
    record: Record = field(repr=False)
    turns: tuple[TurnAnalysis, ...] = field(repr=False)
    results: tuple[tuple[float, ...], ...]
    """By round and seat: 1 for a win, 0 for a loss, and the chance in an unfinished round."""

    def mistakes(self, seat: int | None = None) -> list[TurnAnalysis]:
        """The turns with a mistake, of one seat or of all, the worst first."""
        seats = range(self.record.rules.players) if seat is None else [self._seat(seat)]
        turns = [turn for turn in self.turns if turn.mistake and turn.seat in seats]
        return sorted(turns, key=lambda turn: -turn.loss)

    def loss(self, seat: int) -> float:
        seat = self._seat(seat)
        return sum(turn.loss for turn in self.turns if turn.seat == seat)

    def skill(self, seat: int) -> float:
        """What the side got from others' losses, which the other sides share, less its own."""
        rules, side = self.record.rules, self._seat(seat) % self.record.rules.sides
        return sum(
            -turn.loss if turn.seat % rules.sides == side else turn.loss / (rules.sides - 1)
            for turn in self.turns
        )

    def luck(self, seat: int) -> float:
        """The rest: over all rounds, the result is an even share, plus skill, plus luck."""
        even, seat = 1 / self.record.rules.sides, self._seat(seat)
        return sum(results[seat] - even for results in self.results) - self.skill(seat)

    def plot(self) -> "Figure":
        """Each side's chance of winning over the game, with the mistakes marked."""
        from skipbo_agents.coach.plots import plot_game

        return plot_game(self)

    @property
    def names(self) -> list[str]:
        return seat_names(self.record.rules.players, self.record.players or None)

    def _seat(self, seat: int) -> int:
        return whole_number("seat", seat, 0, self.record.rules.players - 1)

    def _when(self, turn: TurnAnalysis) -> str:
        return (f"round {turn.round + 1}, " if self.record.match else "") + f"turn {turn.turn + 1}"

    def turn_table(self) -> str:
        """Every turn with its chance and its loss."""
        names, width = self.names, max(map(len, self.names))
        heading = f"{'Turn':>6}  {'':{width}}  Chance   Loss  Played"
        return "\n".join(
            [heading]
            + [
                f"{(f'{turn.round + 1}.' if self.record.match else '') + str(turn.turn + 1):>6}  "
                f"{names[turn.seat]:{width}}  {turn.chance:6.1%} {turn.loss:6.1%}  "
                f"{listed(turn.played)}"
                for turn in self.turns
            ]
        )

    def __str__(self) -> str:
        names, width = self.names, max(map(len, self.names))
        even = len(self.results) / self.record.rules.sides
        lines = [f"{'':{width}}  Result = Even share + Skill +   Luck   Chance given away"]
        for seat, name in enumerate(names):
            won = sum(results[seat] for results in self.results)
            lines.append(
                f"{name:{width}}  {won:6.0%}   {even:10.0%}  {self.skill(seat):+6.0%}   "
                f"{self.luck(seat):+6.0%}   {self.loss(seat):17.0%}"
            )
        for seat, name in enumerate(names):
            worst = self.mistakes(seat)[:_SHOWN]
            lines += ["", f"The worst mistakes of {name}:" if worst else f"{name} made no mistake."]
            for turn in worst:
                lines += [
                    f"  {self._when(turn)}: {turn.mistake}, which cost {turn.loss:.1%}",
                    f"    played {listed(turn.played)}",
                    f"    better {listed(turn.best)}",
                ]
        return "\n".join(lines)


def _decision(view: View, first: int, played: Sequence[Move]) -> Decision:
    (best,) = best_lines(view, 1)
    loss = 0.0 if tuple(played) == best.moves else best.chance - chance_after(view, played)
    if loss < 1e-6:  # the same position by another road, or one that the search leaves out
        return Decision(first, tuple(played), tuple(played), best.chance, 0.0, None)
    kind = kind_of(view, played, best.moves)
    return Decision(first, tuple(played), best.moves, best.chance, loss, kind)


def _decisions(
    record: Record, rounds: list[Game], wanted: Callable[[int], bool]
) -> Iterator[tuple[tuple[int, int, int], Decision]]:
    """Each decision, after its seat, round and turn. Every round is added to `rounds`."""
    table, played = record.start(), list[Move]()
    for index, action in enumerate(record.actions):
        game = table.game if isinstance(table, Match) else table
        if not rounds or game is not rounds[-1]:
            rounds.append(game)
        if not played:
            start = ahead = game.view(game.current_player)
        played.append(move_of(states_of(game), action))
        table.step(action)
        ahead = ahead.after(action)
        if played[-1].kind != "play" or ahead.is_over or ahead.hidden_card_shows:
            if wanted(start.seat):
                where = start.seat, len(rounds) - 1, start.turn
                yield where, _decision(start, index + 1 - len(played), played)
            played = []


def analyse_record(record: Record, wanted: Callable[[int], bool] = lambda _: True) -> GameAnalysis:
    """Only the turns of the `wanted` seats are judged. A forfeit counts as an unfinished round."""
    record.replay()  # so that a record with an illegal action gets its own message
    rounds: list[Game] = []
    turns = tuple(
        TurnAnalysis(seat, played, turn, tuple(decision for _, decision in group))
        for (seat, played, turn), group in groupby(
            _decisions(record, rounds, wanted), itemgetter(0)
        )
    )
    seats = range(record.rules.players)
    results = (tuple(analyse_view(game.view(seat), 1).chance for seat in seats) for game in rounds)
    return GameAnalysis(record, turns, tuple(results))
