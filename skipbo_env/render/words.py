"""The goal and the result of a game, each in a line."""

from collections.abc import Sequence

from skipbo_env.game import Game, Match
from skipbo_env.render.scene import seat_names
from skipbo_env.rules import Rules


def describe_goal(rules: Rules) -> str:
    """What ends a match."""
    if rules.scoring == "penalty_points":
        return f"Lowest total wins once anyone is over {rules.target}."
    return f"First to {rules.target} wins."


def describe_outcome(game: Game | Match, names: Sequence[str] | None = None) -> str | None:
    """None while the game goes on."""
    if not game.is_over:
        return None
    labels = seat_names(game.rules.players, names)
    what = "match" if isinstance(game, Match) else "round"
    if game.ending == "cut_off":
        return f"The {what} was cut off, with no winner"
    if game.ending == "forfeit":
        losers = [name for seat, name in enumerate(labels) if seat not in game.winners]
        return f"{' and '.join(losers)} forfeited the {what}"
    winners = " and ".join(labels[seat] for seat in game.winners)
    if game.ending == "blocked":
        verdict = f"{winners} won with the fewest stock cards" if winners else "it is a draw"
        return f"Nobody could play: {verdict}"
    return f"{winners} won the {what}"
