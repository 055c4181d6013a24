"""The state of one game, a fixed-size record, and the functions that know how piles sit in it."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from skipbo_env._numba.memory import CACHE_LINE, prefetch
from skipbo_env.kernels.jit import inline_kernel
from skipbo_env.rules import MAX_BUILDS, MAX_DISCARDS, MAX_PLAYERS, WILD

State = Any  # one STATE record
States = NDArray[Any]  # an array of them
Array = NDArray[Any]

CARDS = 14  # the wild, and the numbers up to 13
UNKNOWN = 14  # in a view: a card that the viewer can't see
NO_CARD = 15  # the top of an empty pile
SLOTS = 16  # the length of a table that is indexed by card
MAX_CARDS = 168  # three decks with four jokers each
PLACES = MAX_CARDS + 1
BOTTOM = 0  # the place under every discard pile. It holds NO_CARD, and lies on itself
HISTORY = 64
NOBODY = -1
MAX_IDLE_PLAYS = 1000  # a turn can go round for ever once little but wilds is left to reshuffle

unsigned = np.uintp  # on an index, it spares Numba's test for a negative one

# How a round or a match stands.
PLAYING, WON, BLOCKED, CUT_OFF, FORFEITED = range(5)
WINNER_POINTS, PENALTY_POINTS, MATTEL = range(3)

# Numba makes a float of 64-bit unsigned plus signed, so numbers are signed or read through
# np.int64. The fields that every step reads come first, to share a cache line.
STATE = np.dtype(
    [
        ("players", "i1"),
        ("sides", "i1"),
        ("top", "i1"),
        ("tops_only", "?"),  # visible_discards="top"
        ("is_match", "?"),
        ("status", "i1"),
        ("match_status", "i1"),
        ("mover", "i1"),
        ("passes", "i1"),  # in a row
        ("history_size", "i1"),
        ("history_end", "i1"),
        ("stock_size", "i1"),  # as dealt, but for a head start
        ("full_hand", "i1"),  # the option hand_size
        ("build_piles", "i1"),
        ("discard_piles", "i1"),
        ("restricted", "?"),  # a house rule forbids moves that the usual game allows
        ("forced_ones", "?"),
        ("no_wild_discards", "?"),
        ("idle_plays", "i2"),  # in this turn, since its last stock card
        ("height", "i1", (MAX_BUILDS,)),
        ("build_wilds", "i2", (MAX_BUILDS,)),  # bit i: the card at height i is a wild
        ("hand_size", "i1", (MAX_PLAYERS,)),
        ("stock_left", "i1", (MAX_PLAYERS,)),  # the top card included
        ("stock_top", "i1", (MAX_PLAYERS,)),
        ("recycled", "?"),  # the completed cards have been shuffled in at least once
        ("viewer", "i1"),  # the seat whose view this is; NOBODY in a true state
        ("draw_size", "i2"),
        ("completed_size", "i2"),
        ("off_table", "i1", (SLOTS,)),  # by card: in a hand, or face down
        ("turn", "i4"),  # turns finished
        ("max_turns", "i4"),
        ("discard_head", "u1", (MAX_PLAYERS * MAX_DISCARDS,)),  # the place of each pile's top card
        ("discard_depth", "u1", (MAX_PLAYERS * MAX_DISCARDS,)),
        ("free_place", "u1"),
        ("hand", "i1", (MAX_PLAYERS, SLOTS)),  # by seat and card
        # Any one discard pile can hold most of the deck, so all share these places with the
        # face-down stock cards. Each discard links to the one below, and free places likewise.
        ("card_at", "i1", (PLACES,)),
        ("below", "u1", (PLACES,)),
        ("discard_counts", "i1", (MAX_PLAYERS * MAX_DISCARDS * SLOTS,)),
        ("history", "i2", (HISTORY,)),  # a ring
        ("pack", "i1", (MAX_CARDS,)),  # the draw pile from the front, completed cards from the back
        # By seat and card: at most how many are face down in stocks, for all that the seat knows.
        ("stock_pool", "i1", (MAX_PLAYERS, SLOTS)),
        ("copies", "i1"),  # of each number in the deck
        ("wilds", "i1"),
        ("scoring", "i1"),
        ("blocked_draws", "?"),
        ("winners", "i1"),  # bit s: seat s won the round
        ("match_winners", "i1"),
        ("loser", "i1"),  # of a match, or the seat that forfeited
        ("target", "i4"),
        ("max_rounds", "i4"),
        ("round", "i4"),  # rounds scored
        ("totals", "i4", (MAX_PLAYERS,)),
        ("past_leads", "i4", (MAX_PLAYERS,)),  # summed over the rounds before this one
        ("head_start", "i1", (MAX_PLAYERS,)),
        ("head_lead", "i1", (MAX_PLAYERS,)),  # each seat's `lead` as dealt
        ("rules_key", "u4"),  # a hash of all the options
        # Only a view that a person typed has played cards that nobody named. They count as unseen.
        ("unnamed", "i2"),  # how many, in build piles and completed ones
        ("build_unnamed", "i2", (MAX_BUILDS,)),  # bits, as in build_wilds
        ("generator", "u8"),  # for reshuffles
        ("seed", "u8"),  # each round's deal follows from it, whatever was played before
        # Since the last reshuffle; see `reshuffles`.
        ("drawn", "u1", (MAX_PLAYERS,)),  # how many cards each seat has drawn
        ("kept", "i1", (MAX_PLAYERS,)),  # the fewest that it held before any of those
        ("pools", "u1", (MAX_PLAYERS, CARDS)),  # by seat and card: its old and fresh counts
    ],
    align=True,
)

_OFTEN_READ = STATE.fields["discard_counts"][1]  # type: ignore[index]
_HISTORY_AT, _PACK_AT = STATE.fields["history"][1], STATE.fields["pack"][1]  # type: ignore[index]


@inline_kernel
def prefetch_counters(state: State) -> None:
    """Ask for a state's first cache line. A batch is too large to stay in the cache."""
    prefetch(state, 0)


@inline_kernel
def prefetch_table(state: State) -> None:
    """Ask for the rest of what a step reads. The counters should have arrived."""
    for offset in range(CACHE_LINE, _OFTEN_READ + CACHE_LINE, CACHE_LINE):
        prefetch(state, offset)
    for seat in range(state.players):
        prefetch(state, _OFTEN_READ + counts_place(seat + 1, 0))
    prefetch(state, _HISTORY_AT + 2 * state.history_end)
    prefetch(state, _PACK_AT + state.draw_size)


@inline_kernel
def seat_after(state: State, seat: int, steps: int) -> int:
    """The seat `steps` places on, for fewer steps than players. It avoids a division."""
    seat += steps
    return seat - state.players if seat >= state.players else seat


@inline_kernel
def partner(state: State, seat: int) -> int:
    """The seat itself when there are no partners."""
    return seat_after(state, seat, state.sides)


@inline_kernel
def side_stock(state: State, seat: int) -> int:
    mate = partner(state, seat)
    return state.stock_left[seat] + (state.stock_left[mate] if mate != seat else 0)


@inline_kernel
def build_piles(state: State) -> range:
    """Those that exist. The others have height 0. The bound lets the compiler unroll a loop."""
    return range(min(state.build_piles, MAX_BUILDS))


@inline_kernel
def discard_piles(state: State) -> range:
    """Those that exist. The others are empty, so a loop that only reads may take all."""
    return range(min(state.discard_piles, MAX_DISCARDS))


@inline_kernel
def stock_place(state: State, seat: int, height: int) -> int:
    """Where a face-down stock card lies; the bottom one has height 0."""
    return 1 + seat * state.stock_size + height


@inline_kernel
def completed_place(index: int) -> int:
    """Where a completed card is in `pack`."""
    return MAX_CARDS - 1 - index


@inline_kernel
def build_card(state: State, build: int, height: int) -> int:
    if state.build_unnamed[build] >> height & 1:
        return UNKNOWN
    return WILD if state.build_wilds[build] >> height & 1 else height + 1


@inline_kernel
def release(state: State, place: int) -> int:
    """Take the card from a place, which becomes free."""
    card = state.card_at[unsigned(place)]
    state.card_at[unsigned(place)] = 0  # a stale card would outlive a view's redaction
    state.below[unsigned(place)], state.free_place = state.free_place, place
    return card


@inline_kernel
def clear_places(state: State) -> None:
    """Empty the discard piles, and free each place that `stock_left` doesn't need."""
    state.discard_head.fill(BOTTOM)
    state.discard_depth.fill(0)
    state.discard_counts.fill(0)
    state.card_at[BOTTOM], state.below[BOTTOM], state.free_place = NO_CARD, BOTTOM, BOTTOM
    for place in range(MAX_CARDS, stock_place(state, state.players, 0) - 1, -1):
        release(state, place)
    for seat in range(state.players):
        for height in range(state.stock_left[seat], state.stock_size):
            release(state, stock_place(state, seat, height))


@inline_kernel
def top_place(state: State, seat: int, pile: int) -> int:
    """The place of a discard pile's top card. Follow `place_below` until BOTTOM for the rest."""
    return np.int64(state.discard_head[unsigned(seat * MAX_DISCARDS + pile)])


@inline_kernel
def place_below(state: State, place: int) -> int:
    return np.int64(state.below[unsigned(place)])


@inline_kernel
def discard_depth(state: State, seat: int, pile: int) -> int:
    return np.int64(state.discard_depth[unsigned(seat * MAX_DISCARDS + pile)])


@inline_kernel
def discard_card(state: State, seat: int, pile: int, under: int) -> int:
    """The card with `under` cards on top of it, or NO_CARD."""
    place = top_place(state, seat, pile)
    for _ in range(under):
        place = place_below(state, place)
    return state.card_at[unsigned(place)]


@inline_kernel
def counts_place(seat: int, pile: int) -> int:
    """Where a discard pile's counts by card start in `discard_counts`."""
    return (seat * MAX_DISCARDS + pile) * SLOTS


@inline_kernel
def push_discard(state: State, seat: int, pile: int, card: int) -> None:
    index, place = unsigned(seat * MAX_DISCARDS + pile), state.free_place
    state.free_place = state.below[place]
    state.card_at[place], state.below[place] = card, state.discard_head[index]
    state.discard_head[index] = place
    state.discard_depth[index] += 1
    state.discard_counts[unsigned(counts_place(seat, pile) + card)] += 1


@inline_kernel
def pop_discard(state: State, seat: int, pile: int) -> int:
    index, place = unsigned(seat * MAX_DISCARDS + pile), top_place(state, seat, pile)
    state.discard_head[index] = place_below(state, place)
    state.discard_depth[index] -= 1
    card = release(state, place)
    state.discard_counts[unsigned(counts_place(seat, pile) + card)] -= 1
    return card


@inline_kernel
def remember(state: State, seat: int, action: int, card: int) -> None:
    state.history[state.history_end] = seat << 11 | card << 7 | action
    state.history_end = (state.history_end + 1) & (HISTORY - 1)
    state.history_size = min(state.history_size + 1, HISTORY)


@inline_kernel
def history_place(state: State, ago: int) -> int:
    return (state.history_end - 1 - ago) & (HISTORY - 1)


@inline_kernel
def recall(state: State, ago: int) -> tuple[int, int, int]:
    """The seat, action and card of a past move. The last one is 0 moves ago."""
    entry = state.history[history_place(state, ago)]
    return entry >> 11, entry & 127, entry >> 7 & 15


@inline_kernel
def sees_buried(state: State, viewer: int, seat: int) -> bool:
    """Whether the viewer sees below the tops of a seat's discard piles."""
    return not state.tops_only or viewer == seat


@inline_kernel
def unseen(state: State, viewer: int, card: int) -> int:
    """How many of a card are where the viewer can't see them."""
    count = state.off_table[card] - state.hand[viewer, card]
    if state.tops_only:
        for seat in range(state.players):
            for pile in range(MAX_DISCARDS if seat != viewer else 0):
                count += state.discard_counts[counts_place(seat, pile) + card]
                count -= discard_card(state, seat, pile, 0) == card
    return count
