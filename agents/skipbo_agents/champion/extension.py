"""The second encoding's part in each step of a search.

Numba drops a branch on an argument that is None. So the first champion neither runs what is here,
nor waits for it to compile.
"""

from typing import Literal

from skipbo_agents.champion import features_v2
from skipbo_agents.champion.match_chance import match_odds, odds_after_round
from skipbo_agents.champion.network import ENCODING, FOR_MATCH, Activations, foresee
from skipbo_env.kernels.jit import inline_kernel
from skipbo_env.kernels.state import Array, State

Extended = Literal[True] | None
_TIE_BREAK = 1e-6  # where the match is as good as decided, the round still counts


def extended_for(weights: Array) -> Extended:
    return True if weights[ENCODING] else None


@inline_kernel
def plays_for_match(view: State, weights: Array) -> bool:
    return bool(view.is_match and weights[FOR_MATCH] > 0)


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
    if not plays_for_match(view, weights):
        return odds
    outlook = activations.outlook
    foresee(view, activations, weights, head, outlook.wins, outlook.left)
    return match_odds(view, outlook, odds) + _TIE_BREAK * odds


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
