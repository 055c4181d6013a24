"""How far a player's known cards carry a build pile. The `moves` observation looks ahead with it.

Cards are packed into integers, so that trying a move copies no array:

- a hand has four bits for each card, which count its copies;
- `Piles` are layers, from the top cards down, with one byte for each discard pile: first the
  player's own four, then the partner's;
- heights have one byte for each build pile.
"""

from skipbo_env.kernels.jit import inline_kernel, kernel
from skipbo_env.kernels.state import (
    BOTTOM,
    CARDS,
    NO_CARD,
    State,
    partner,
    place_below,
    sees_buried,
    top_place,
    unsigned,
)
from skipbo_env.rules import MAX_BUILDS, MAX_DISCARDS, WILD

Piles = tuple[int, int, int, int, int, int]
LAYERS = 6
EACH = 0x0101010101010101  # times a card: that card in every pile
NO_CARDS = NO_CARD * EACH
OUT_OF_REACH = 1 << 20


@inline_kernel
def byte(word: int, place: int) -> int:
    return word >> 8 * place & 0xFF


@inline_kernel
def with_byte(word: int, place: int, value: int) -> int:
    return word & ~(0xFF << 8 * place) | value << 8 * place


@inline_kernel
def one(card: int) -> int:
    """A hand of one card, to add to another or take from it."""
    return 1 << 4 * card


@inline_kernel
def held(hand: int, card: int) -> int:
    return hand >> 4 * card & 15


@inline_kernel
def raised(height: int, top: int) -> int:
    return 0 if height + 1 == top else height + 1


@inline_kernel
def showing(layer: int, card: int) -> int:
    """A 1 in the byte of each pile that has this card in this layer."""
    return ~((layer ^ card * EACH) + NO_CARDS) >> 4 & EACH


@inline_kernel
def popped(piles: Piles, chosen: int) -> Piles:
    """Without the top card of the first chosen pile, if any is chosen."""
    a, b, c, d, e, f = piles
    m = (chosen & -chosen) * 15
    return (
        a ^ (a ^ b) & m,
        b ^ (b ^ c) & m,
        c ^ (c ^ d) & m,
        d ^ (d ^ e) & m,
        e ^ (e ^ f) & m,
        f | m,
    )


@inline_kernel
def listed(hand: int) -> int:
    """A hand with one byte for each card, and NO_CARD in the rest."""
    cards = NO_CARDS
    for card in range(CARDS if hand else 0):
        bits = 8 * held(hand, card)
        cards = cards << bits | card * EACH & (1 << bits) - 1
    return cards


@kernel
def read_hand(state: State, seat: int) -> int:
    hand = 0
    for card in range(CARDS):
        hand += state.hand[seat, card] * one(card)
    return hand


@kernel
def read_piles(state: State, viewer: int, seat: int) -> Piles:
    """The discards that a seat may play from, as far down as the viewer sees them."""
    piles = (NO_CARDS, NO_CARDS, NO_CARDS, NO_CARDS, NO_CARDS, NO_CARDS)
    for pile in range(MAX_DISCARDS if state.sides == state.players else 2 * MAX_DISCARDS):
        owner = seat if pile < MAX_DISCARDS else partner(state, seat)
        place, whole = (
            top_place(state, owner, pile % MAX_DISCARDS),
            sees_buried(state, viewer, owner),
        )
        for _ in range(LAYERS):  # each layer in turn comes to the front, and goes to the back
            a, b, c, d, e, f = piles
            piles = (b, c, d, e, f, with_byte(a, pile, state.card_at[unsigned(place)]))
            place = place_below(state, place) if whole else BOTTOM
    return piles


@inline_kernel
def _pile_for(piles: Piles, number: int, top: int) -> int:
    """The piles that show a number. Among several, those that uncover the next one."""
    found = showing(piles[0], number)
    useful = found & showing(piles[1], 1 if number == top else number + 1)
    return useful if useful else found


@inline_kernel
def _bridge(hand: int, piles: Piles, height: int, top: int) -> tuple[int, int, Piles, int]:
    """Play up to and including the first number in the hand.

    Returns the cost, which counts wilds before other cards, and the hand, piles and height after.
    """
    cost = 0
    while held(hand, height + 1) == 0:
        chosen = _pile_for(piles, height + 1, top)
        if chosen == 0:
            cost, chosen = cost + 16, showing(piles[0], WILD)
            if chosen == 0:
                if held(hand, WILD) == 0:
                    return OUT_OF_REACH, hand, piles, height
                hand -= one(WILD)
        cost, piles, height = cost + 1, popped(piles, chosen), raised(height, top)
    return cost, hand - one(height + 1), piles, raised(height, top)


@inline_kernel
def _first_to_try(hand: int, heights: int, builds: int) -> int:
    """The first build pile that takes a number from the hand, since none is cheaper, or else 0."""
    first = 0
    for build in range(MAX_BUILDS - 1, -1, -1):
        first = build if (build < builds) & (held(hand, byte(heights, build) + 1) > 0) else first
    return first


@kernel
def play_out(hand: int, piles: Piles, heights: int, builds: int, top: int) -> tuple[int, int]:
    """Play the hand's numbers, the cheapest first. Returns how many are left, and wilds spent."""
    spent = 0
    while hand >= one(1):
        best, best_build = (OUT_OF_REACH, hand, piles, 0), 0
        for build in range(_first_to_try(hand, heights, builds), builds):
            way = _bridge(hand, piles, byte(heights, build), top)
            if way[0] < best[0]:
                best, best_build = way, build
                if way[0] == 0:
                    break
        if best[0] == OUT_OF_REACH:
            break
        cost, hand, piles, height = best
        spent, heights = spent + cost // 16, with_byte(heights, best_build, height)
    return (hand >> 4) % 15, spent  # that remainder is the sum of the counts
