"""Rewards. Each is the change in a seat's `earned`, so every interface pays the same in all."""

from skipbo_env.kernels.jit import kernel
from skipbo_env.kernels.match import episode_winners, lead, round_points
from skipbo_env.kernels.state import PENALTY_POINTS, State

REWARDS = ("win", "points", "progress")
WIN, POINTS, PROGRESS = range(3)


@kernel
def payoff(state: State, seat: int) -> float:
    """The winners share +1 and the others -1."""
    winners, count = episode_winners(state), 0
    for other in range(state.players):
        count += winners >> other & 1
    if count == 0 or count == state.players:
        return 0.0
    return 1.0 / count if winners >> seat & 1 else -1.0 / (state.players - count)


@kernel
def earned(state: State, seat: int, reward: int) -> float:
    """The sum of a seat's rewards from the deal until now."""
    if reward == WIN:
        return payoff(state, seat)
    if reward == POINTS:
        total = state.totals[seat] if state.is_match else round_points(state, seat)
        return float(-total if state.scoring == PENALTY_POINTS else total)
    gained = state.past_leads[seat] + lead(state, seat) - state.head_lead[seat]
    return payoff(state, seat) + gained / state.stock_size
