"""Scoring and matches. An episode is a match if the state says so, and else one round."""

from skipbo_env.kernels.jit import inline_kernel, kernel
from skipbo_env.kernels.round import act, deal, side_bits
from skipbo_env.kernels.state import (
    CUT_OFF,
    FORFEITED,
    MATTEL,
    MAX_CARDS,
    NOBODY,
    PENALTY_POINTS,
    PLAYING,
    WON,
    State,
    partner,
    side_stock,
)


@kernel
def round_points(state: State, seat: int) -> int:
    """What the round adds to a seat's total. It is 0 until the round has a winner."""
    if state.winners == 0:
        return 0
    won = state.winners >> seat & 1
    if state.scoring == PENALTY_POINTS:
        return 0 if won else side_stock(state, seat)
    if not won:
        return 0
    left = 0
    for other in range(state.players):
        if not state.winners >> other & 1:
            left += state.stock_left[other]
    return 25 + 5 * left if state.scoring == MATTEL else left


@kernel
def lead(state: State, seat: int) -> int:
    """The smallest opposing stock count minus the own side's."""
    smallest = MAX_CARDS
    for side in range(state.sides):
        if side != seat and side != partner(state, seat):
            smallest = min(smallest, side_stock(state, side))
    return smallest - side_stock(state, seat)


@kernel
def _seats_with_total(state: State, total: int) -> int:
    bits = 0
    for seat in range(state.players):
        bits |= (state.totals[seat] == total) << seat
    return bits


@kernel
def finish_round(state: State) -> None:
    """Score a match's finished round, then end the match or deal the next round."""
    leader = trailer = 0  # the lowest seats with the highest total and with the lowest
    for seat in range(state.players):
        state.totals[seat] += round_points(state, seat)
        if state.totals[seat] > state.totals[leader]:
            leader = seat
        if state.totals[seat] < state.totals[trailer]:
            trailer = seat
    state.round += 1
    highest, lowest = state.totals[leader], state.totals[trailer]
    if state.status == FORFEITED:
        state.match_status, state.match_winners = FORFEITED, state.winners
    elif state.scoring == PENALTY_POINTS and highest > state.target:
        state.match_status, state.match_winners = WON, _seats_with_total(state, lowest)
        state.loser = leader
    elif state.scoring != PENALTY_POINTS and highest >= state.target:
        state.match_status, state.match_winners = WON, _seats_with_total(state, highest)
    elif state.round >= state.max_rounds:
        state.match_status = CUT_OFF
    else:
        for seat in range(state.players):
            state.past_leads[seat] += lead(state, seat) - state.head_lead[seat]
        deal(state)


@kernel
def start(state: State, seed: int) -> None:
    """Begin a new episode under the state's rules."""
    state.seed = seed
    state.round = state.match_winners = 0
    state.match_status, state.loser = PLAYING, NOBODY
    state.totals.fill(0)
    state.past_leads.fill(0)
    deal(state)


@inline_kernel
def advance(state: State, action: int) -> None:
    """Make a legal action. Afterwards the status is PLAYING unless the episode is over."""
    act(state, action)
    if state.status != PLAYING and state.is_match:
        finish_round(state)


@kernel
def forfeit_round(state: State, seat: int) -> None:
    """End the round against a seat: all other sides win."""
    state.status, state.loser = FORFEITED, seat
    state.winners = ((1 << state.players) - 1) & ~side_bits(state, seat)


@inline_kernel
def episode_status(state: State) -> int:
    return state.match_status if state.is_match else state.status


@inline_kernel
def episode_winners(state: State) -> int:
    return state.match_winners if state.is_match else state.winners
