"""`blocker`: `greedy`, with an eye on the next opponent's stock card."""

from skipbo_agents.bots import greedy
from skipbo_agents.bots.greedy import NONE, NUMBER_SOURCES
from skipbo_agents.compiled import CompiledAgent
from skipbo_agents.search.endings import best_discard
from skipbo_env.kernels.actions import PASS, forced_play, play_action
from skipbo_env.kernels.generator import Word
from skipbo_env.kernels.jit import kernel
from skipbo_env.kernels.reach import needed_cards, next_opponent, survey, to_stock
from skipbo_env.kernels.state import Array, State, build_piles
from skipbo_env.rules import WILD

WITHIN_REACH = 1  # an opponent who lacks no more cards than this often holds them


@kernel
def opponent_lacks(view: State, needed: int) -> int:
    opponent = next_opponent(view, view.mover)
    return to_stock(view, opponent, survey(view, opponent, needed)[0])


@kernel
def opens_pile(view: State, build: int) -> bool:
    """Whether the mover's numbers would leave a pile newly within the opponent's reach."""
    own = survey(view, view.mover, 2 << view.height[build])
    if to_stock(view, view.mover, own[0]) <= view.hand[view.mover, WILD]:
        return False  # the own stock card comes first
    stop = view.height[build] + 1
    for _ in range(view.top):
        if not own[1] >> stop & 1:
            stop = stop % view.top + 1
    after = opponent_lacks(view, 1 << stop)
    return after <= WITHIN_REACH and after < opponent_lacks(view, needed_cards(view))


@kernel
def choose(view: State) -> int:
    action = greedy.stock_play(view)
    if action != NONE:
        return action
    for source in NUMBER_SOURCES:
        for build in build_piles(view):
            if greedy.plays_number(view, source, build) and not opens_pile(view, build):
                return play_action(source, build)
    if view.forced_ones and forced_play(view) != NONE:
        return forced_play(view)
    if view.hand_size[view.mover] == 0:
        return PASS
    action = greedy.wild_play(view)
    return action if action != NONE else best_discard(view)


@kernel
def plan(view: State, parameters: Array, seed: Word, out: Array) -> int:
    out[0] = choose(view)
    return 1


class Blocker(CompiledAgent):
    """Plays as greedy does, but leaves no build pile within the next opponent's reach."""

    name = "blocker"
    _plan = staticmethod(plan)
