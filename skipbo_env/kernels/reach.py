"""How near a seat is to playing each number, judged from what the viewer sees.

It is an estimate: it follows one build pile at a time, through the top four cards of each discard
pile. Sets of cards are bit masks, and a table by card has four bits for each.
"""

from skipbo_env.kernels.jit import inline_kernel, kernel
from skipbo_env.kernels.state import (
    CARDS,
    NO_CARD,
    State,
    build_piles,
    partner,
    place_below,
    top_place,
    unsigned,
)
from skipbo_env.rules import MAX_BUILDS, MAX_DISCARDS, WILD

FAR = 15  # the distance to a stock card that is not there, or not known

# Four discard piles fit one word, sixteen bits each, and are then searched all at once.
_EACH_PILE = 0x0001_0001_0001_0001
_TOPS, _UNDER_TOPS = 0xF * _EACH_PILE, 0xFFF * _EACH_PILE


@inline_kernel
def entry(table: int, card: int) -> int:
    return table >> 4 * card & 15


@inline_kernel
def stock_card(view: State, seat: int) -> int:
    """The seat's stock card or, once that stock is empty, the partner's."""
    return view.stock_top[seat if view.stock_left[seat] > 0 else partner(view, seat)]


@inline_kernel
def next_opponent(view: State, seat: int) -> int:
    """Partners never sit side by side, so it is the next seat."""
    return seat + 1 if seat + 1 < view.players else 0


@inline_kernel
def needed_cards(view: State) -> int:
    """The set of numbers that the build piles need."""
    cards = 0
    for build in range(MAX_BUILDS):
        cards |= 2 * (build < view.build_piles) << view.height[build]
    return cards


@inline_kernel
def nearest_build(view: State) -> tuple[int, int]:
    """The first build pile with the fewest cards to go before the mover's stock card, and those."""
    nearest, smallest = 0, view.top
    for build in build_piles(view):
        gap = (stock_card(view, view.mover) - 1 - view.height[build]) % view.top
        if gap < smallest:
            nearest, smallest = build, gap
    return nearest, smallest


@inline_kernel
def _packed_piles(view: State, seat: int) -> int:
    word = 0
    for pile in range(MAX_DISCARDS):
        place = top_place(view, seat, pile)
        for under in range(4):
            word |= (view.card_at[unsigned(place)] ^ NO_CARD) << 16 * pile + 4 * under
            place = place_below(view, place)
    return word


@inline_kernel
def _showing(piles: int, card: int) -> int:
    """All the bits of each pile whose top is the card."""
    differs = ((piles ^ (card ^ NO_CARD) * _EACH_PILE) & _TOPS) + _TOPS
    return (~differs >> 4 & _EACH_PILE) * 0xFFFF


@inline_kernel
def _without_tops(piles: int, chosen: int) -> int:
    return piles & ~chosen | piles >> 4 & _UNDER_TOPS & chosen


@kernel
def survey(view: State, seat: int, needed: int) -> tuple[int, int]:
    """Climb from each build pile to the next with the seat's discards and its known numbers.

    Return a table of how many cards it lacks to make each number playable, and the set of the
    lacking cards. Wilds in the hand are not spent.
    """
    mate = partner(view, seat)
    if mate == seat:  # a copy of the loop that is compiled without the partner's piles
        return _climb(view, seat, needed, 0)
    return _climb(view, seat, needed, _packed_piles(view, mate))


@inline_kernel
def _climb(view: State, seat: int, needed: int, all_shared: int) -> tuple[int, int]:
    all_own, card = _packed_piles(view, seat), 1
    while not needed >> card & 1:
        card += 1
    own = shared = count = table = missing = 0
    for _ in range(view.top):
        if needed >> card & 1:
            own, shared, count = all_own, all_shared, 0
        table |= count << 4 * card
        from_own, from_shared = _showing(own, card), _showing(shared, card)
        found = from_own | from_shared | view.hand[unsigned(seat), unsigned(card)]
        if_lacking = -(found == 0)
        from_own |= _showing(own, WILD) & if_lacking
        from_shared |= _showing(shared, WILD) & if_lacking
        lacks = (found | from_own | from_shared) == 0
        own, shared = _without_tops(own, from_own), _without_tops(shared, from_shared)
        count += lacks
        missing |= lacks << card
        card = card + 1 if card < view.top else 1
    return table, missing


@inline_kernel
def distance(table: int, card: int) -> int:
    """A stock card's entry in a table. A wild's is 0."""
    return entry(table, card) if card < CARDS else FAR


@inline_kernel
def to_stock(view: State, seat: int, table: int) -> int:
    """The smaller entry for the stock cards of the seat's side."""
    own, shared = view.stock_top[seat], view.stock_top[partner(view, seat)]
    return min(distance(table, own), distance(table, shared))


@kernel
def lacking(view: State, seat: int) -> int:
    """How many cards the seat lacks to play a stock card, not counting wilds in its hand."""
    return to_stock(view, seat, survey(view, seat, needed_cards(view))[0])


@kernel
def gaps(top: int, needed: int) -> int:
    """A table of how many cards come before each number on the nearest build pile."""
    gap = table = 0
    for card in range(1, top + 1):
        gap = 0 if needed >> card & 1 else gap + 1
    for card in range(1, top + 1):  # the first lap found the gap that wraps past the top
        gap = 0 if needed >> card & 1 else gap + 1
        table |= gap << 4 * card
    return table
