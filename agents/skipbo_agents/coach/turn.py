"""A turn as it was played, against the judge's choices."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from skipbo_agents.coach.judge import Judge, listed
from skipbo_agents.coach.mistakes import FOR_THE_MATCH, OTHER, kind_of, reason_of
from skipbo_env import Move, View

MISTAKE = 0.01  # a smaller loss is within the network's own error
_NO_LOSS = 1e-6


@dataclass(frozen=True)
class Decision:
    """The moves of a turn up to the next hidden card, where the player decides anew."""

    first_action: int
    played: tuple[Move, ...]
    best: tuple[Move, ...]
    chance: float
    match_chance: float | None
    loss: float = 0.0
    kind: str | None = None
    """The kind of mistake, if there is any loss."""
    reason: str | None = None
    """The same in words for a player."""


class Fork(NamedTuple):
    """A mistake as a player wants it shown: from the first move that the coach would change."""

    action: int  # how many of the record's actions come before it
    played: tuple[Move, ...]
    best: tuple[Move, ...]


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
    def match_chance(self) -> float | None:
        """Likewise of the match, if there is one and the judge plays for it."""
        return self.decisions[0].match_chance

    @property
    def loss(self) -> float:
        """How much chance of winning the turn gave away."""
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
    def reason(self) -> str | None:
        """The mistake in words for a player."""
        return self._worst.reason if self.loss >= MISTAKE else None

    @property
    def fork(self) -> Fork:
        worst = self._worst
        pairs = enumerate(zip(worst.played, worst.best, strict=False))
        same = next((index for index, (played, best) in pairs if played != best), 0)
        return Fork(worst.first_action + same, worst.played[same:], worst.best[same:])

    @property
    def _worst(self) -> Decision:
        return max(self.decisions, key=lambda decision: decision.loss)


def told(when: str, mistake: Decision | TurnAnalysis) -> str:
    return (
        f"  {when}: {mistake.reason}, which cost {mistake.loss:.1%}\n"
        f"    played {listed(mistake.played)}\n"
        f"    better {listed(mistake.best)}"
    )


def judge_decision(view: View, first: int, played: Sequence[Move], judge: Judge) -> Decision:
    """In a match that the judge plays for, a line that is as good for the match has no loss.

    Any other loses what it costs the round or the match, whichever is more.
    """
    (best,) = judge.best_lines(view, 1)
    made = best if tuple(played) == best.moves else judge.line(view, played)
    loss = round_loss = best.chance - made.chance
    if best.match_chance is not None and made.match_chance is not None:
        match_loss = best.match_chance - made.match_chance
        loss = max(match_loss, round_loss) if match_loss > 0 else 0.0
    chances = best.chance, best.match_chance
    if loss < _NO_LOSS:  # the same position by another road, or one that the search leaves out
        return Decision(first, made.moves, made.moves, *chances)
    kind = OTHER if round_loss < 0 else kind_of(view, played, best.moves)
    reason = FOR_THE_MATCH if round_loss < 0 else reason_of(kind, played, best.moves)
    return Decision(first, made.moves, best.moves, *chances, loss, kind, reason)
