"""A recorded game, turn by turn, against the champion's choices."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from itertools import groupby
from operator import itemgetter
from typing import TYPE_CHECKING

from skipbo_agents.coach.judge import Judge, listed
from skipbo_agents.coach.position import analyse_view
from skipbo_agents.coach.turn import Decision, TurnAnalysis, judge_decision, told
from skipbo_env import Game, Move, Record
from skipbo_env.base.checks import whole_number
from skipbo_env.files import printable
from skipbo_env.game.legality import move_of
from skipbo_env.kernel_access import states_of
from skipbo_env.render.frames import round_of
from skipbo_env.render.scene import seat_names

if TYPE_CHECKING:
    from matplotlib.figure import Figure


@dataclass(frozen=True)
class GameAnalysis:
    record: Record = field(repr=False)
    turns: tuple[TurnAnalysis, ...] = field(repr=False)
    results: tuple[tuple[float, ...], ...]
    """By round and seat: 1 for a win, 0 for a loss, and the chance in an unfinished round.

    A draw is split between all sides, and a forfeited round between the others.
    """
    forfeited: float = 0.0
    """The chance that was given up by the record's forfeit, if it has one."""
    shown: int = field(default=3, repr=False)
    """How many mistakes of each seat are printed."""

    def mistakes(self, seat: int | None = None) -> list[TurnAnalysis]:
        """The turns with a mistake, of one seat or of all, the worst first."""
        seats = range(self.record.rules.players) if seat is None else [self._seat(seat)]
        turns = [turn for turn in self.turns if turn.mistake and turn.seat in seats]
        return sorted(turns, key=lambda turn: -turn.loss)

    def loss(self, seat: int) -> float:
        seat = self._seat(seat)
        return sum(loss for loser, loss in self._losses if loser == seat)

    @property
    def _losses(self) -> list[tuple[int, float]]:
        forfeit = [] if self.record.forfeit is None else [(self.record.forfeit, self.forfeited)]
        return [(turn.seat, turn.loss) for turn in self.turns] + forfeit

    def skill(self, seat: int) -> float:
        """What the side got from others' losses, which the other sides share, less its own."""
        rules, side = self.record.rules, self._seat(seat) % self.record.rules.sides
        return sum(
            -loss if loser % rules.sides == side else loss / (rules.sides - 1)
            for loser, loss in self._losses
        )

    def luck(self, seat: int) -> float:
        """The rest: over all rounds, the result is an even share, plus skill, plus luck."""
        even, seat = 1 / self.record.rules.sides, self._seat(seat)
        return sum(results[seat] - even for results in self.results) - self.skill(seat)

    def plot(self) -> "Figure":
        """Each side's chance of winning over the game, with the mistakes marked."""
        from skipbo_agents.coach.plots import plot_game  # Matplotlib is slow to import

        return plot_game(self.turns, self.results, self.names, self.record.rules.sides)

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
        match = "  Match" * any(turn.match_chance is not None for turn in self.turns)
        heading = f"{'Turn':>6}  {'':{width}}  Chance{match}   Loss  Played"
        return "\n".join(
            [heading]
            + [
                f"{(f'{turn.round + 1}.' if self.record.match else '') + str(turn.turn + 1):>6}  "
                f"{names[turn.seat]:{width}}  {turn.chance:6.1%} "
                + (f"{turn.match_chance:6.1%} " if match else "")
                + f"{turn.loss:6.1%}  {listed(turn.played)}"
                for turn in self.turns
            ]
        )

    def _ending(self) -> list[str]:
        """What a reader must know, unless the game was simply played out."""
        record, result = self.record, self.record.result
        what = "match" if record.match else "round"
        if record.forfeit is not None:
            cause = record.notes.get("detail") or record.notes.get("cause")
            why = f" ({printable(str(cause))})" if cause else ""
            return [
                f"{self.names[record.forfeit]} forfeited the {what} after "
                f"{len(record.actions):,} moves{why}, which gave away {self.forfeited:.0%}."
            ]
        if result is None:
            return [f"The {what} is unfinished, so the last result is a chance as things stand."]
        if result.ending == "won":
            return []
        ending = "cut off" if result.ending == "cut_off" else "blocked"
        return [f"The {what} was {ending}{'' if result.winners else ', with no winner'}."]

    def __str__(self) -> str:
        names, width = self.names, max(map(len, self.names))
        even = len(self.results) / self.record.rules.sides
        lines = self._ending()
        lines += [f"{'':{width}}  Result = Even share + Skill +   Luck   Chance given away"]
        for seat, name in enumerate(names):
            won = sum(results[seat] for results in self.results)
            lines.append(
                f"{name:{width}}  {won:6.0%}   {even:10.0%}  {self.skill(seat):+6.0%}   "
                f"{self.luck(seat):+6.0%}   {self.loss(seat):17.0%}"
            )
        for seat, name in enumerate(names):
            worst = self.mistakes(seat)[: self.shown]
            none = f"{name} made no {'other ' * (seat == self.record.forfeit)}mistake."
            lines += ["", f"The worst mistakes of {name}:" if worst else none]
            lines += [told(self._when(turn), turn) for turn in worst]
        return "\n".join(lines)


def _decisions(
    record: Record, rounds: list[Game], wanted: Callable[[int], bool], judge: Judge
) -> Iterator[tuple[tuple[int, int, int], Decision]]:
    """Each decision, after its seat, round and turn. Every round is added to `rounds`."""
    table, played = record.start(), list[Move]()
    for index, action in enumerate(record.actions):
        game = round_of(table)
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
                yield where, judge_decision(start, index + 1 - len(played), played, judge)
            played = []
    is_new = not rounds or (rounds[-1].is_over and not table.is_over)
    if record.forfeit is not None and is_new:  # before the round's first move
        rounds.append(round_of(table))


def _shares(game: Game, judge: Judge) -> tuple[float, ...]:
    """Each seat's chance in a round as it stands. Seats know different cards, so it is scaled."""
    rules = game.rules
    chances = [analyse_view(game.view(seat), 1, judge).chance for seat in range(rules.players)]
    sides = [sum(chances[side :: rules.sides]) + 1e-300 for side in range(rules.sides)]
    return tuple(round(sides[seat % rules.sides] / sum(sides), 9) for seat in range(rules.players))


def analyse_record(
    record: Record, judge: Judge, shown: int = 3, wanted: Callable[[int], bool] = lambda _: True
) -> GameAnalysis:
    """Only the turns of the `wanted` seats are judged."""
    record.replay()  # so that a record with an illegal action gets its own message
    rounds: list[Game] = []
    turns = tuple(
        TurnAnalysis(seat, played, turn, tuple(decision for _, decision in group))
        for (seat, played, turn), group in groupby(
            _decisions(record, rounds, wanted, judge), itemgetter(0)
        )
    )
    results, forfeited = [_shares(game, judge) for game in rounds], 0.0
    if record.forfeit is not None:
        rules, forfeited = record.rules, results[-1][record.forfeit]
        others = [(seat - record.forfeit) % rules.sides != 0 for seat in range(rules.players)]
        results[-1] = tuple(other / (rules.sides - 1) for other in others)
    return GameAnalysis(record, turns, tuple(results), forfeited, shown)
