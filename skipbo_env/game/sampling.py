"""Worlds that look the same from a seat, with the checks on what a caller asks for."""

from typing import Any

import numpy as np

from skipbo_env.base.checks import as_array, seed_or_random
from skipbo_env.base.errors import SkipBoError, shorten
from skipbo_env.game.move import card_label
from skipbo_env.kernels import sampling, single
from skipbo_env.kernels.ages import DEALER
from skipbo_env.kernels.piles import read_hand
from skipbo_env.kernels.state import CARDS, STATE, Array, States
from skipbo_env.rules import MAX_HAND


def sample_states(
    states: States, seats: Array, repeats: int, seed: int | None, hands: Any = None
) -> States:
    """`repeats` worlds for each state, as its seat would deal them. `seats` must be in range."""
    count, word = len(states) * repeats, np.uint64(seed_or_random(seed))
    if hands is None:
        counts = np.empty((count, 0, CARDS), np.int8)
    else:
        counts = _counts(hands, count, int(states["players"][0]) if count else None)
    out = np.empty(count, STATE)
    refusal, row = sampling.sample_many(np.empty(1, DEALER), states, seats, word, counts, out)
    if refusal != sampling.FITS:
        game = row // repeats
        reason = _reason(refusal, states[game : game + 1], int(seats[game]), counts[row])
        raise SkipBoError(f"hands[{row}], for row {game}, can't be: {reason}")
    return out


def _counts(hands: Any, rows: int, players: int | None) -> Array:
    given = as_array(hands)
    if given.dtype.kind not in "iuf":
        raise SkipBoError(f"hands must be an array of whole numbers, not {shorten(hands)}")
    if given.ndim != 3 or given.shape != (rows, players or given.shape[1], CARDS):
        raise SkipBoError(
            f"hands must have the shape {(rows, players, CARDS)}, not {given.shape}: for each new "
            "row and seat, how many of each card it holds. Start from "
            "np.repeat(games.hands, repeats, axis=0)"
        )
    right = (given >= 0) & (given <= MAX_HAND)
    if given.dtype.kind == "f":
        right &= given == np.floor(given)
    if not right.all():
        place = np.argwhere(~right)[0].tolist()
        raise SkipBoError(
            f"hands{place} is {given[tuple(place)]}; a count of cards in a hand is a whole number "
            f"from 0 to {MAX_HAND}"
        )
    return np.array(given, np.int8, order="C")


def _reason(refusal: int, game: States, seat: int, hands: Array) -> str:
    view = np.empty(1, STATE)
    single.redact(view, game, seat)
    if refusal == sampling.OWN_HAND:
        own = " ".join(map(card_label, read_hand(view[0], seat))) or "nothing"
        return f"seat {seat} sees its own hand, which holds {own}; give that hand as it is"
    if refusal == sampling.WRONG_SIZE:
        given, sizes = hands.sum(1), view["hand_size"][0, : len(hands)]
        other = int(np.argmax(given != sizes))
        return f"seat {other} holds {sizes[other]} cards, not {given[other]}"
    if refusal == sampling.TOO_MANY:
        held = hands.sum(0) - hands[seat]
        unseen = [single.count_unseen(view, card) for card in range(CARDS)]
        card = int(np.argmax(held > unseen))
        return (
            f"the other seats hold {held[card]} of card {card_label(card)}, and only "
            f"{unseen[card]} are unseen by seat {seat}"
        )
    return (
        f"seat {seat} knows from the reshuffle that some of these cards are in the draw pile or a "
        "stock. The hands of sample() without `hands` always fit"
    )
