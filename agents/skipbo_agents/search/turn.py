"""Every way to play a turn, as far as the mover can see. `planner` and `champion` score the result.

`explore` fills a tree whose node 0 is the view, and whose other nodes each follow from one more
play. A node is final where the round is won or a hidden card would show. At any other, the mover
may end the turn, unless a house rule forbids it.
"""

from typing import Any

import numpy as np

from skipbo_env.kernels.actions import (
    DISCARDS,
    HAND,
    HAND_WILD,
    PARTNER_DISCARDS,
    PARTNER_STOCK,
    SOURCES,
    STOCK,
    fits,
    forced_play,
    offered_card,
    play_action,
    split_play,
)
from skipbo_env.kernels.jit import copy_record, inline_kernel, kernel, spliced_kernel
from skipbo_env.kernels.reach import nearest_build, needed_cards
from skipbo_env.kernels.round import act
from skipbo_env.kernels.state import NO_CARD, PLAYING, SLOTS, Array, State, States, unsigned
from skipbo_env.kernels.views import hidden_card_shows
from skipbo_env.rules import MAX_BUILDS, MAX_DISCARDS, WILD

Tree = Any  # one TREE record
MAX_NODES = 1024
NONE = -1
_BUCKETS = 2 * MAX_NODES
_WORDS = np.random.default_rng(0).integers(2**64, size=2 * SLOTS + SOURCES, dtype=np.uint64)

TREE = np.dtype(
    [
        ("size", "i8"),
        ("key", "u8", (MAX_NODES,)),
        ("parent", "i2", (MAX_NODES,)),
        ("action", "i1", (MAX_NODES,)),
        ("final", "u1", (MAX_NODES,)),
        ("bucket", "i2", (_BUCKETS,)),  # nodes by key; 0 is free
    ],
    align=True,
)

# The cheapest cards first: discards uncover others, and a wild is the last resort.
_THRIFTY_ORDER = (
    STOCK,
    PARTNER_STOCK,
    *range(DISCARDS, DISCARDS + MAX_DISCARDS),
    *range(PARTNER_DISCARDS, PARTNER_DISCARDS + MAX_DISCARDS),
    HAND,
    HAND_WILD,
)


@inline_kernel
def _is_stock(source: int) -> bool:
    return source in (STOCK, PARTNER_STOCK)


@kernel
def toward_stock(view: State) -> int:
    """The next play on the build pile nearest to the mover's stock card, or NONE."""
    nearest, wild = nearest_build(view)[0], NONE
    for source in _THRIFTY_ORDER:
        card = offered_card(view, source, nearest)
        if card == view.height[nearest] + 1 or (card == WILD and _is_stock(source)):
            return play_action(source, nearest)
        if card == WILD and wild == NONE:
            wild = play_action(source, nearest)
    return wild


@inline_kernel
def _could_wait(tree: Tree, node: int, build: int) -> bool:
    """Whether a play on the way here does nothing to bring a stock card onto `build`.

    It is then better made later, when the next stock card is known.
    """
    builds, sources = 1 << build, 0
    while node != 0:
        source, target = split_play(tree.action[node])
        if not (builds >> target | sources >> source) & 1:
            return True
        builds |= 1 << target
        sources |= (source not in (HAND, HAND_WILD)) << source
        node = tree.parent[node]
    return False


@kernel
def _follow(tree: Tree, views: States, node: int, source: int, build: int) -> int:
    """The node after a play, new or known. NONE if the tree is full."""
    # Build piles are interchangeable and order doesn't matter, so a key is a sum over the cards
    # taken and the heights.
    height = views[node].height[build]
    taken = SOURCES + height if source == HAND else source
    raised = height + 1 if height + 1 < views[node].top else 0
    key = tree.key[node] + _WORDS[unsigned(SLOTS + taken)]
    key += _WORDS[unsigned(raised)] - _WORDS[unsigned(height)]
    bucket = np.int64(key & np.uint64(_BUCKETS - 1))
    while tree.bucket[bucket] != 0:
        if tree.key[tree.bucket[bucket]] == key:
            return tree.bucket[bucket]
        bucket = (bucket + 1) & (_BUCKETS - 1)
    child = tree.size
    if child == len(views):
        return NONE
    view, action = views[child], play_action(source, build)
    copy_record(view, views[node])
    act(view, action)
    tree.size, tree.bucket[bucket] = child + 1, child
    tree.key[child], tree.parent[child], tree.action[child] = key, node, action
    tree.final[child] = view.status != PLAYING or hidden_card_shows(view)
    return child


@kernel
def _expand(tree: Tree, views: States, node: int, eager: bool) -> None:
    view = views[node]
    shared = view.sides != view.players
    for source in _THRIFTY_ORDER:
        if source >= PARTNER_STOCK and not shared:
            continue
        if source == DISCARDS and eager and _stock_number_fits(view):
            return  # it seldom pays to play other cards instead
        card, heights = offered_card(view, source, 0), 0
        for build in range(MAX_BUILDS):
            height = view.height[build]
            if source == HAND:
                card = offered_card(view, HAND, build)
            if not fits(card, height) or heights >> height & 1 or build >= view.build_piles:
                continue
            heights |= 1 << height
            spares_wild = source == HAND_WILD and offered_card(view, HAND, build) != NO_CARD
            if spares_wild and not view.no_wild_discards:
                continue  # the number does the same, and the kept wild can do all that it could
            if not (_is_stock(source) and _could_wait(tree, node, build)):
                _follow(tree, views, node, source, build)


@inline_kernel
def _stock_number_fits(view: State) -> bool:
    return bool(needed_cards(view) >> view.stock_top[view.mover] & 1)


@kernel
def explore(tree: Tree, views: States, view: State) -> None:
    """Find the positions of the mover's turn: at most `len(views)`, and at most MAX_NODES."""
    _explore(tree, views, view, True)


@kernel
def explore_widely(tree: Tree, views: States, view: State) -> None:
    """`explore`, and also the plays that pass over a stock card which fits."""
    _explore(tree, views, view, False)


@spliced_kernel
def _explore(tree: Tree, views: States, view: State, eager: bool) -> None:
    copy_record(views[0], view)
    tree.size, tree.key[0], tree.final[0] = 1, 0, False
    tree.bucket.fill(0)
    # The straight way to the stock card goes in first, so that a full tree can't miss it. It
    # leads on to where the turn may end.
    node = 0
    while node != NONE and not tree.final[node]:
        action = toward_stock(views[node])
        if action == NONE and view.forced_ones:
            action = forced_play(views[node])
        if action == NONE:
            break
        source, build = split_play(action)
        node = _follow(tree, views, node, source, build)
    node = 0
    while node < tree.size < len(views):
        if not tree.final[node]:
            _expand(tree, views, node, eager)
        node += 1


@kernel
def write_line(tree: Tree, node: int, ending: int, out: Array) -> int:
    """Write the plays that lead to a node, then `ending` unless it is NONE. Return their count."""
    count, ancestor = 0, node
    while ancestor != 0:
        count, ancestor = count + 1, tree.parent[ancestor]
    for place in range(count - 1, -1, -1):
        out[place], node = tree.action[node], tree.parent[node]
    if ending == NONE:
        return count
    out[count] = ending
    return count + 1
