"""How far a player's known cards carry a build pile. The `moves` observation looks ahead with it.

Cards are packed into integers, so that trying a move copies no array:

- a hand has four bits for each card, which count its copies;
- `Piles` are layers, from the top cards down, with one byte for each discard pile: first the
  player's own four, then the partner's;
- heights have one byte for each build pile.
"""

import numpy as np

from skipbo_env.kernels.jit import inline_kernel, kernel
from skipbo_env.kernels.state import (
    CARDS,
    NO_CARD,
    Array,
    State,
    partner,
    place_below,
    sees_buried,
    top_place,
    unsigned,
)
from skipbo_env.rules import PILES, WILD

Piles = tuple[int, int, int, int, int, int]
LAYERS = 6
EACH = 0x0101010101010101  # times a card: that card in every pile
NO_CARDS = NO_CARD * EACH
OUT_OF_REACH = 1 << 20

_BITS_SET = np.array([bits.bit_count() for bits in range(1 << 14)], np.int8)


@inline_kernel
def count(bits: int) -> int:
    """How many of up to fourteen bits are set."""
    return int(np.int64(_BITS_SET[unsigned(bits)]))


@inline_kernel
def first(bits: int) -> int:
    """The place of the lowest bit that is set."""
    return count((bits & -bits) - 1)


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
def steps_up(low: int, high: int, top: int) -> int:
    """From one number up to another. After the top a build pile starts again, so numbers wrap."""
    return high - low + (top if high < low else 0)


@inline_kernel
def raised(height: int, top: int) -> int:
    return 0 if height + 1 == top else height + 1


@inline_kernel
def showing(layer: int, card: int) -> int:
    """A 1 in the byte of each pile that has this card in this layer."""
    return ~((layer ^ card * EACH) + NO_CARDS) >> 4 & EACH


@inline_kernel
def how_many(piles: int) -> int:
    """Count the piles that `showing` found."""
    return piles * EACH >> 56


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
def pushed(piles: Piles, pile: int, card: int) -> Piles:
    a, b, c, d, e, f = piles
    m = 15 << 8 * pile
    return (
        with_byte(a, pile, card),
        b ^ (b ^ a) & m,
        c ^ (c ^ b) & m,
        d ^ (d ^ c) & m,
        e ^ (e ^ d) & m,
        f ^ (f ^ e) & m,
    )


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
    for pile in range(PILES if state.sides == state.players else 2 * PILES):
        owner = seat if pile < PILES else partner(state, seat)
        place, cards = top_place(state, owner, pile % PILES), 0
        depth = LAYERS if sees_buried(state, viewer, owner) else 1
        for _ in range(depth):
            cards = cards << 4 | state.card_at[unsigned(place)]
            place = place_below(state, place)
        for layer in range(depth):
            piles = pushed(piles, pile, cards >> 4 * layer & 15)
    return piles


@inline_kernel
def _pile_for(piles: Piles, number: int, top: int) -> int:
    """The piles that show a number. Among several, those that uncover the next one."""
    found = showing(piles[0], number)
    useful = found & showing(piles[1], 1 if number == top else number + 1)
    return useful if useful else found


@kernel
def climb(hand: int, piles: Piles, height: int, top: int, steps: int) -> tuple[int, int]:
    """Go up a build pile for `steps` cards, and on for as long as the cards last.

    Returns two sets of steps as bits: the gaps, where the number is not at hand, and those gaps
    that are left when the wilds are spent. A discard goes before a hand card: it uncovers another.
    """
    wilds, gaps, lacking = held(hand, WILD), 0, 0
    for step in range(top - 1):
        if step >= steps and lacking:
            break
        chosen = showing(piles[0], height + 1)
        if chosen & (chosen - 1):
            chosen = _pile_for(piles, height + 1, top)
        gap = (chosen == 0) & (held(hand, height + 1) == 0)
        wild = showing(piles[0], WILD) * gap
        wilds -= gap & (wild == 0)
        gaps |= gap << step
        lacking |= (gap & (wild == 0) & (wilds < 0)) << step
        if chosen | wild:
            piles = popped(piles, chosen | wild)
        height = raised(height, top)
    return gaps, lacking


@inline_kernel
def run_length(stops: int, top: int) -> int:
    """The cards that a climb plays before the first of these steps."""
    return first(stops | 1 << top - 1)


@inline_kernel
def heights_passed(height: int, run: int, top: int) -> int:
    """As bits, each height at which a run could stop."""
    bits = (2 << run) - 1 << height
    return (bits | bits >> top) & (1 << top) - 1


@kernel
def reach_percent(pool: Array, height: int, top: int, gaps: int, lacking: int, draws: int) -> int:
    """An estimate, in percent, that `draws` unseen cards fill `lacking` of the gaps of a climb.

    `pool` counts the unseen copies of each card, and last all of them.
    """
    if lacking == 0:
        return 100
    if lacking > draws or pool[CARDS] == 0:
        return 0
    numbers, open_gaps = 0, count(gaps)
    for step in range(top - 1):
        numbers += pool[unsigned(height + 1)] * (gaps >> step & 1)
        height = raised(height, top)
    result = 100.0
    for found in range(lacking):
        useful = (pool[WILD] + numbers * (open_gaps - found) / open_gaps) / pool[CARDS]
        missed = 1.0
        for _ in range(draws - found):
            missed *= 1.0 - useful
        result *= 1.0 - missed
    return int(result + 0.5)


@kernel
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


@kernel
def play_out(hand: int, piles: Piles, heights: int, top: int) -> tuple[int, int]:
    """Play the hand's numbers, always the cheapest next. Returns the hand left and wilds spent."""
    spent = 0
    while hand >= one(1):
        best, best_build = (OUT_OF_REACH, hand, piles, 0), 0
        for build in range(PILES):
            way = _bridge(hand, piles, byte(heights, build), top)
            if way[0] < best[0]:
                best, best_build = way, build
        if best[0] == OUT_OF_REACH:
            break
        cost, hand, piles, height = best
        spent, heights = spent + cost // 16, with_byte(heights, best_build, height)
    return hand, spent
