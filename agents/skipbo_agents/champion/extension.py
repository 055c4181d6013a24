"""The second encoding's part in each step of a search.

Numba drops a branch on an argument that is None. So the first champion neither runs what is here,
nor waits for it to compile.
"""

from typing import Literal

from skipbo_agents.champion import features_v2
from skipbo_agents.champion.arithmetic import log
from skipbo_agents.champion.match_chance import (
    match_odds,
    may_pay_to_wait,
    odds_after_round,
    odds_on_going_out,
)
from skipbo_agents.champion.network import ENCODING, FOR_MATCH, Activations, foresee
from skipbo_agents.search.turn import Tree, explore, explore_widely
from skipbo_env.kernels.jit import inline_kernel, kernel
from skipbo_env.kernels.round import block
from skipbo_env.kernels.state import PLAYING, Array, State, States, side_stock

Extended = Literal[True] | None
CERTAIN = 30.0  # log-odds
_TIE_BREAK = 1e-6  # where the match is as good as decided, the round still counts


def extended_for(weights: Array) -> Extended:
    return True if weights[ENCODING] else None


@inline_kernel
def plays_for_match(view: State, weights: Array) -> bool:
    return bool(view.is_match and weights[FOR_MATCH] > 0)


@inline_kernel
def _near_the_end(view: State) -> bool:
    """Whether a line may go out. It can play the last stock cards of two partners."""
    return bool(side_stock(view, view.viewer) * view.sides <= view.players)


@inline_kernel
def explore_for(extended: Extended, tree: Tree, views: States, view: State, weights: Array) -> None:
    """Where going out may lose the match, the turn's other plays are tried too."""
    if extended is None:
        explore(tree, views, view)
    elif plays_for_match(view, weights) and may_pay_to_wait(view) and _near_the_end(view):
        explore_widely(tree, views, view)
    else:
        explore(tree, views, view)


@inline_kernel
def add_past(extended: Extended, view: State, activations: Activations) -> None:
    if extended is not None:
        features_v2.describe_past(view, activations.notes, activations.features)


@inline_kernel
def add_table(
    extended: Extended, view: State, now: int, they_lack: int, gap_to: int, activations: Activations
) -> None:
    if extended is not None:
        notes, out = activations.notes, activations.features
        features_v2.describe_table(view, now, they_lack, gap_to, notes, out)


@inline_kernel
def add_hand(
    extended: Extended,
    view: State,
    now: int,
    they_lack: int,
    gap_to: int,
    reach: tuple[int, int],
    activations: Activations,
) -> None:
    if extended is not None:
        notes, out = activations.notes, activations.features
        features_v2.describe_hand(view, now, they_lack, gap_to, reach[0], reach[1], notes, out)


@kernel
def _after_last_pass(view: State, activations: Activations, weights: Array) -> float:
    """No feature tells of passes, and none is needed: the round is blocked, and its end known."""
    block(view)
    odds = -log(view.sides - 1.0)  # of a draw
    if view.winners:
        odds = CERTAIN if view.winners >> view.viewer & 1 else -CERTAIN
    odds = aimed_at_end(True, view, view.viewer, activations, weights, odds)
    view.status, view.winners = PLAYING, 0
    return odds


@inline_kernel
def aimed(
    extended: Extended,
    view: State,
    activations: Activations,
    weights: Array,
    head: int,
    odds: float,
) -> float:
    """From the round's log-odds to those of what the champion plays for."""
    if extended is None:
        return odds
    if view.passes == view.players:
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
    extended: Extended,
    state: State,
    seat: int,
    activations: Activations,
    weights: Array,
    odds: float,
) -> float:
    """Likewise once the round is over."""
    if extended is None:
        return odds
    if not plays_for_match(state, weights):
        return odds
    return odds_after_round(state, seat, activations.outlook) + _TIE_BREAK * odds
