"""Positions and moves for tests, in the game's own words. Piles count from 0, as in code."""

import random
from collections import Counter
from pathlib import Path

from skipbo_env import Game, Match, Move, Rules

SAMPLES = Path(__file__).parent / "samples"
W = 0
PASS = 104

_SOURCES = {
    "stock": 0,
    "hand": 1,
    "wild": 2,
    "discard": 3,
    "partner_stock": 7,
    "partner_discard": 8,
}


def play(source, build=0, pile=0):
    """The action that plays onto `build`. `pile` is the discard pile that the card is from."""
    return 4 * (_SOURCES[source] + pile) + build


def discard(card, pile=0):
    return 48 + 4 * card + pile


def position(totals=None, round=0, **table):
    """The Game at `position_dict(**table)`, or a Match if it has `totals`."""
    values = position_dict(**table)
    if totals is None:
        return Game.from_dict(values)
    return Match.from_dict({**values, "match": {"totals": totals, "round": round}})


def position_dict(
    *,
    hand=(),
    stock=None,
    discards=(),
    seats=None,
    builds=(),
    draw=(),
    completed=(),
    rest="draw",
    mover=0,
    turn=0,
    passes=0,
    **rules,
):
    """A whole position from the few cards that matter. Lists are bottom first.

    `hand`, `stock` and `discards` are the mover's; `seats={1: {"hand": [3]}}` gives the others'.
    A build pile is its cards, or just its height. A stock may be just its size, and has 3 cards
    if not given: the highest that are left. All other cards go under `draw`, or with
    `rest="buried"` under the last discard pile of the seat before the mover, highest on top.
    """
    rules = Rules(**rules)
    given = {**(seats or {}), mover: {"hand": hand, "stock": stock, "discards": discards}}
    builds = [range(1, pile + 1) if isinstance(pile, int) else pile for pile in builds]
    builds = _padded(builds, rules.build_piles)
    table = [
        {
            "stock": 3 if seat.get("stock") is None else seat["stock"],
            "hand": list(seat.get("hand", ())),
            "discards": _padded(seat.get("discards", ()), rules.discard_piles),
        }
        for seat in (given.get(number, {}) for number in range(rules.players))
    ]
    left = Counter(dict(enumerate(rules.card_counts)))
    piles = [pile for seat in table for pile in (seat["stock"], seat["hand"], *seat["discards"])]
    for pile in (*builds, draw, completed, *piles):
        left.subtract(() if isinstance(pile, int) else pile)
    left = sorted(left.elements())
    for seat in table:
        size = seat["stock"]
        seat["stock"] = [left.pop() for _ in range(size)] if isinstance(size, int) else list(size)
    draw = list(draw)
    {"draw": draw, "buried": table[mover - 1]["discards"][-1]}[rest][:0] = left
    return {
        "rules": rules.to_dict(),
        "current_player": mover,
        "builds": builds,
        "draw": draw,
        "completed": list(completed),
        "seats": table,
        "turn": turn,
        "passes": passes,
    }


def _padded(piles, count):
    return [list(pile) for pile in (*piles, (), (), (), ())[:count]]


def step(game, *moves):
    """Make actions, or moves in the notation, and return the game."""
    for move in moves:
        game.step(Move.parse(move) if isinstance(move, str) else move)
    return game


def eager_actions(game, seed=0):
    """Play `game` to its end, yielding each action once it is made.

    It plays a card whenever it can, so unlike random play it reaches reshuffles and wins.
    """
    chance = random.Random(seed)
    while not game.is_over:
        legal = game.legal_actions()
        stocks = [action for action in legal if action // 4 in (0, 7)]
        action = chance.choice(stocks or [action for action in legal if action < 48] or legal)
        game.step(action)
        yield action
