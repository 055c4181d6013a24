"""Decide at random what the played cards are that a typed view gave only by their count.

Each is the number of its place in the pile, or a wild. Every unseen card is taken to have had the
same chance of being played, and a wild's is spread over all the places.
"""

from skipbo_env.kernels.generator import Word, derive, fraction
from skipbo_env.kernels.jit import inline_kernel, kernel
from skipbo_env.kernels.state import UNKNOWN, State, build_piles, completed_place, unseen
from skipbo_env.rules import WILD


@kernel
def _places(view: State, number: int) -> int:
    """How many unnamed cards stand for a number."""
    count = 0
    for build in build_piles(view):
        count += view.build_unnamed[build] >> number - 1 & 1
    for index in range(number - 1, view.completed_size, view.top):
        count += view.pack[completed_place(index)] == UNKNOWN
    return count


@kernel
def spare_wilds(view: State, viewer: int) -> int:
    """The unseen wilds, less those that must stand in for numbers of which too few are unseen."""
    spare = unseen(view, viewer, WILD)
    for number in range(1, view.top + 1):
        spare -= max(_places(view, number) - unseen(view, viewer, number), 0)
    return spare


@inline_kernel
def _pick(view: State, number: int, seed: Word) -> int:
    copies, spare = unseen(view, view.viewer, number), spare_wilds(view, view.viewer)
    by_chance = fraction(derive(seed, view.unnamed)) * (spare + view.top * copies) < spare
    card = WILD if by_chance or _places(view, number) > copies else number
    view.off_table[card] -= 1
    view.unnamed -= 1
    return card


@kernel
def name_cards(view: State, seed: Word) -> None:
    for build in build_piles(view):
        for height in range(view.height[build]):
            if view.build_unnamed[build] >> height & 1:
                view.build_wilds[build] |= (_pick(view, height + 1, seed) == WILD) << height
                view.build_unnamed[build] ^= 1 << height
    for index in range(view.completed_size):
        if view.pack[completed_place(index)] == UNKNOWN:
            view.pack[completed_place(index)] = _pick(view, index % view.top + 1, seed)
