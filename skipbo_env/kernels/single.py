"""What Python calls to work on one game.

The game is an array of one state, since Numba takes an array much faster than a record. A rare call
needs no wrapper here: it can pass `game[0]` to the kernel itself.
"""

from skipbo_env.kernels import actions, match, rewards, views
from skipbo_env.kernels.generator import Word
from skipbo_env.kernels.jit import allocating_kernel, kernel
from skipbo_env.kernels.round import act
from skipbo_env.kernels.state import NO_CARD, PLAYING, Array, States, history_place, unseen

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
def step_all(game: States, chosen: Array, in_match: bool) -> int:
    """Make actions up to the first illegal one, and count them."""
    state = game[0]
    for made in range(len(chosen)):
        if not actions.is_legal(state, chosen[made]):
            return made
        act(state, chosen[made])
        if in_match and state.status != PLAYING:
            match.finish_round(state)
    return len(chosen)


@kernel
def write_mask(game: States, seat: int, mask: Array) -> None:
    actions.write_mask(game[0], seat, mask)


@kernel
def packed_move(game: States, action: int) -> int:
    """An action of the mover with its card, packed as in the history."""
    state, card = game[0], NO_CARD
    source, build = actions.split_play(action)
    if source == actions.HAND:
        card = state.height[build] + 1
    elif action < actions.FIRST_DISCARD:
        card = actions.offered_card(state, source, build)
    return state.mover << 11 | card << 7 | action


@kernel
def list_moves(view: States, out: Array) -> int:
    """Write the viewer's legal moves, packed, and count them."""
    state, count = view[0], 0
    if state.mover == state.viewer and not views.hidden_card_shows(state):
        for action in range(actions.ACTIONS):
            if actions.is_legal(state, action):
                out[count] = packed_move(view, action)
                count += 1
    return count


@kernel
def list_history(game: States, out: Array) -> int:
    """Write the remembered moves, packed and oldest first, and count them."""
    state = game[0]
    for ago in range(state.history_size):
        out[state.history_size - 1 - ago] = state.history[history_place(state, ago)]
    return state.history_size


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
