"""What Python calls to work on one game.

The game is an array of one state, since Numba takes an array much faster than a record.
"""

from skipbo_env.kernels import actions, match, rewards, views
from skipbo_env.kernels.generator import Word
from skipbo_env.kernels.jit import allocating_kernel, kernel
from skipbo_env.kernels.round import act
from skipbo_env.kernels.state import PLAYING, Array, States, unseen

ILLEGAL, ROUND_OVER = -2, -1


@kernel
def start(game: States, seed: Word) -> None:
    match.start(game[0], seed)


@kernel
def step(game: States, action: int) -> int:
    """Make an action in the round if it is legal. Return the next mover, ROUND_OVER or ILLEGAL."""
    state = game[0]
    if not actions.is_legal(state, action):
        return ILLEGAL
    act(state, action)
    return state.mover if state.status == PLAYING else ROUND_OVER


@kernel
def finish_round(game: States) -> None:
    match.finish_round(game[0])


@kernel
def forfeit(game: States, seat: int) -> None:
    match.forfeit_round(game[0], seat)


@kernel
def write_mask(game: States, seat: int, mask: Array) -> None:
    actions.write_mask(game[0], seat, mask)


@kernel
def offered_card(game: States, action: int) -> int:
    source, build = actions.split_play(action)
    return actions.offered_card(game[0], source, build)


@kernel
def earned(game: States, seat: int, reward: int) -> float:
    return rewards.earned(game[0], seat, reward)


@kernel
def redact(view: States, game: States, seat: int) -> None:
    views.redact(view[0], game[0], seat)


@kernel
def hidden_card_shows(view: States) -> bool:
    return views.hidden_card_shows(view[0])


@kernel
def count_unseen(view: States, card: int) -> int:
    return unseen(view[0], view[0].viewer, card)


@allocating_kernel
def sample_v1(game: States, view: States, seed: Word) -> None:
    views.sample_v1(game[0], view[0], seed)


@kernel
def round_points(game: States, seat: int) -> int:
    return match.round_points(game[0], seat)
