"""What a champion of the second encoding plays for: the round or, by default, the match."""

from skipbo_agents.champion.arithmetic import log
from skipbo_agents.champion.match_chance import (
    match_odds,
    may_pay_to_wait,
    odds_after_round,
    odds_on_going_out,
)
from skipbo_agents.champion.network import FOR_MATCH, Activations, foresee, is_extended
from skipbo_agents.search.turn import Tree, explore, explore_widely
from skipbo_env.kernels.jit import inline_kernel, kernel
from skipbo_env.kernels.round import block
from skipbo_env.kernels.state import PLAYING, Array, State, States, side_stock

CERTAIN = 30.0  # log-odds
_TIE_BREAK = 1e-6  # where the match is as good as decided, the round still counts


@inline_kernel
def plays_for_match(view: State, weights: Array) -> bool:
    return bool(view.is_match and weights[FOR_MATCH] > 0)


@inline_kernel
def _near_the_end(view: State) -> bool:
    """Whether a line may go out. It can play the last stock cards of two partners."""
    return bool(side_stock(view, view.viewer) * view.sides <= view.players)


@inline_kernel
def explore_for(tree: Tree, views: States, view: State, weights: Array) -> None:
    """Where going out may lose the match, the turn's other plays are tried too."""
    if plays_for_match(view, weights) and may_pay_to_wait(view) and _near_the_end(view):
        explore_widely(tree, views, view)
    else:
        explore(tree, views, view)


@kernel
def _after_last_pass(view: State, activations: Activations, weights: Array) -> float:
    """No feature tells of passes, and none is needed: the round is blocked, and its end known."""
    block(view)
    odds = -log(view.sides - 1.0)  # of a draw
    if view.winners:
        odds = CERTAIN if view.winners >> view.viewer & 1 else -CERTAIN
    odds = aimed_at_end(view, view.viewer, activations, weights, odds)
    view.status, view.winners = PLAYING, 0
    return odds


@kernel
def aimed(view: State, activations: Activations, weights: Array, head: int, odds: float) -> float:
    """From the round's log-odds to those of what the champion plays for."""
    if view.passes == view.players and is_extended(weights):
        return _after_last_pass(view, activations, weights)
    if not plays_for_match(view, weights):
        return odds
    outlook = activations.outlook
    foresee(view, activations, weights, head, outlook.wins, outlook.left)
    of_match = match_odds(view, outlook, odds)
    if _near_the_end(view) and not may_pay_to_wait(view):  # so that no estimate beats going out
        of_match = min(of_match, odds_on_going_out(view, outlook))
    return of_match + _TIE_BREAK * odds


@inline_kernel
def aimed_at_end(
    state: State, seat: int, activations: Activations, weights: Array, odds: float
) -> float:
    """Likewise once the round is over."""
    if not plays_for_match(state, weights):
        return odds
    return odds_after_round(state, seat, activations.outlook) + _TIE_BREAK * odds
