"""Tables and positions that the tests of the rules share."""

import random
from contextlib import suppress
from itertools import cycle, product

from helpers import eager_actions

from skipbo_env import Game, Rules, RulesError

TABLES = [(2, False), (3, False), (4, False), (5, False), (6, False), (4, True), (6, True)]
VIEW_FIELDS = (
    *("seat", "rules", "current_player", "turn", "is_over", "winners", "hand", "totals"),
    *("builds", "build_heights", "completed", "draw_size", "unseen_counts", "stock_tops"),
    *("stock_sizes", "hand_sizes", "discards", "legal_actions", "hidden_card_shows"),
)


def every_rule_set():
    """Each table with each deck and each visibility. Then mixes of house rules."""
    jokers, blocked = cycle((2, 0, 4, 1, 3)), cycle(("fewest", "fewest", "draw"))
    decks = ("skipbo", "two_decks", "three_decks")
    return [
        Rules(
            players,
            deck,
            partners=partners,
            visible_discards=visible,
            jokers_per_deck=next(jokers),
            blocked=next(blocked),
        )
        for (players, partners), deck, visible in product(TABLES, decks, ("all", "top"))
    ] + house_mixes(20)


def house_mixes(count, seed=0):
    """Playable rules with every option picked at random, each as usual about half of the time."""
    chance, mixes = random.Random(seed), []
    while len(mixes) < count:
        (players, partners), stock = chance.choice(TABLES), chance.randint(1, 16)
        options = {
            "hand_size": chance.randint(1, 5),
            "build_piles": chance.randint(1, 4),
            "discard_piles": chance.randint(1, 4),
            "head_start": [chance.randrange(stock) for _ in range(players)],
            "forced_ones": True,
            "no_wild_discards": True,
            "visible_discards": "top",
            "blocked": "draw",
        }
        if chance.random() < 0.2:
            options["deck"] = chance.choice(["two_decks", "three_decks"])
        else:
            options["numbers"], options["copies"] = chance.randint(4, 12), chance.randint(1, 12)
            options["wilds"] = chance.randint(0, 18)
        picked = {name: value for name, value in options.items() if chance.random() < 0.55}
        with suppress(RulesError):
            mixes.append(Rules(players, stock_size=stock, partners=partners, **picked))
    return mixes


def moments(rules, seed, every):
    """Copies of one game: at the deal, after every so many actions, and at its end."""
    game = Game(rules, seed)
    yield game.copy()
    for count, _ in enumerate(eager_actions(game, seed), 1):
        if count % every == 0 or game.is_over:
            yield game.copy()


def told(moves):
    return [(move.seat, move.action, move.card) for move in moves]


def everything_in(view):
    return {
        **{name: getattr(view, name) for name in VIEW_FIELDS},
        "history": told(view.history),
        "moves": told(view.moves),
        "action_mask": view.action_mask.tolist(),
    }


def all_cards(position):
    piles = [position["draw"], position["completed"], *position["builds"]]
    for seat in position["seats"]:
        piles += [seat["stock"], seat["hand"], *seat["discards"]]
    return sorted(card for pile in piles for card in pile)
