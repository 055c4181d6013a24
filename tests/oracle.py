"""The rules a second time, in plain lists, sharing no code with the kernels.

It is slow, and meant to be checked by eye against docs/rules.md.
"""

from collections import Counter
from itertools import chain

WILD = 0
PASS = 104
WORD = 2**64
GOLDEN_RATIO = 0x9E3779B97F4A7C15


def mix(word):
    word = (word ^ word >> 30) * 0xBF58476D1CE4E5B9 % WORD
    word = (word ^ word >> 27) * 0x94D049BB133111EB % WORD
    return word ^ word >> 31


def sorted_deck(rules):
    jokers = rules.jokers_per_deck
    top, copies, wilds = {
        "skipbo": (rules.numbers, rules.copies, rules.wilds),
        "two_decks": (12, 8, 8 + 2 * jokers),
        "three_decks": (13, 12, 3 * jokers),
    }[rules.deck]
    return [WILD] * wilds + [card for card in range(1, top + 1) for _ in range(copies)]


class Round:
    def __init__(self, rules, seed, number=0):
        self.rules, self.seats = rules, range(rules.players)
        self.generator = mix((mix((seed + GOLDEN_RATIO) % WORD) + number * GOLDEN_RATIO) % WORD)
        self.deck = sorted_deck(rules)
        self.draw = self.shuffled(self.deck.copy())
        self.top = max(self.draw)
        self.stocks = []
        for head_start in rules.head_start or [0] * rules.players:
            self.stocks.append(self.draw[head_start - rules.stock_size :])
            del self.draw[head_start - rules.stock_size :]
        self.hands = [[] for _ in self.seats]
        self.discards = [[[] for _ in range(rules.discard_piles)] for _ in self.seats]
        self.builds, self.completed = [[] for _ in range(rules.build_piles)], []
        self.mover, self.turn, self.passes = number % rules.players, 0, 0
        self.ending, self.winners = None, ()
        self.history, self.plays_since_stock = [], 0
        self.reached = Counter()
        self.draw_up()

    def shuffled(self, cards):
        for last in range(len(cards) - 1, 0, -1):
            self.generator = (self.generator + GOLDEN_RATIO) % WORD
            other = (mix(self.generator) >> 32) * (last + 1) >> 32
            cards[last], cards[other] = cards[other], cards[last]
        return cards

    def partner(self, seat):
        players = self.rules.players
        return (seat + players // 2) % players if self.rules.partners else None

    def side(self, seat):
        return tuple(sorted({seat, self.partner(seat)} - {None}))

    def stock_count(self, seat):
        return sum(len(self.stocks[member]) for member in self.side(seat))

    def draw_up(self):
        hand = self.hands[self.mover]
        while len(hand) < self.rules.hand_size and (self.draw or self.completed):
            if not self.draw:
                self.draw, self.completed = self.shuffled(self.completed[::-1]), []
                self.reached["reshuffle"] += 1
            hand.append(self.draw.pop())

    def sources(self):
        """The piles whose top card the mover may play, by their number in an action."""
        piles = {0: self.stocks[self.mover], **dict(enumerate(self.discards[self.mover], 3))}
        if (partner := self.partner(self.mover)) is not None:
            piles |= {7: self.stocks[partner], **dict(enumerate(self.discards[partner], 8))}
        return piles

    def plays(self):
        """The card of each legal play, by action."""
        hand, sources, plays = self.hands[self.mover], self.sources(), {}
        for build, pile in enumerate(self.builds):
            needed = len(pile) + 1
            offered = {source: cards[-1] for source, cards in sources.items() if cards}
            offered |= {source: card for source, card in ((1, needed), (2, WILD)) if card in hand}
            for source, card in offered.items():
                if card in (needed, WILD):
                    plays[4 * source + build] = card
        return plays

    def legal_actions(self):
        if self.ending:
            return []
        hand, plays = self.hands[self.mover], self.plays()
        if self.rules.forced_ones and 1 in plays.values():
            self.reached["forced one"] += 1
            return sorted(plays)
        cards = set(hand) - {WILD} if self.rules.no_wild_discards else set(hand)
        piles = range(self.rules.discard_piles)
        discards = [48 + 4 * card + pile for card in cards for pile in piles]
        return sorted([*plays, *(discards if hand else [PASS])])

    def step(self, action):
        if action == PASS:
            self.history.append((self.mover, action, None))
            self.reached["pass"] += 1
            self.passes += 1
            self.end_turn()
        elif action >= 48:
            card, pile = divmod(action - 48, 4)
            self.history.append((self.mover, action, card))
            self.hands[self.mover].remove(card)
            self.discards[self.mover][pile].append(card)
            self.passes = 0
            self.end_turn()
        else:
            self.history.append((self.mover, action, self.plays()[action]))
            self.play(*divmod(action, 4))

    def play(self, source, build):
        hand, pile = self.hands[self.mover], self.builds[build]
        if source in (1, 2):
            pile.append(hand.pop(hand.index(len(pile) + 1 if source == 1 else WILD)))
        else:
            pile.append(self.sources()[source].pop())
        self.reached["partner's card"] += source >= 7
        self.passes = 0
        self.plays_since_stock = 0 if source in (0, 7) else self.plays_since_stock + 1
        if len(pile) == self.top:
            self.completed += pile
            pile.clear()
        if self.stock_count(self.mover) == 0:
            self.turn += 1
            self.end("won", self.side(self.mover))
        elif self.plays_since_stock == 1000:
            self.end("cut_off", ())
        elif not hand:
            self.reached["empty hand"] += 1
            self.draw_up()

    def end_turn(self):
        self.turn, self.plays_since_stock = self.turn + 1, 0
        if self.passes == self.rules.players:
            fewest = min(map(self.stock_count, self.seats))
            sides = {self.side(seat) for seat in self.seats if self.stock_count(seat) == fewest}
            drawn = len(sides) > 1 or self.rules.blocked == "draw"
            self.end("blocked", () if drawn else sides.pop())
        elif self.turn == self.rules.max_turns:
            self.end("cut_off", ())
        else:
            self.mover = (self.mover + 1) % self.rules.players
            self.draw_up()

    def end(self, ending, winners):
        self.ending, self.winners = ending, winners
        self.reached[ending if winners else f"{ending}, no winner"] += 1

    def points(self, seat):
        if not self.winners:
            return 0
        if self.rules.scoring == "penalty_points":
            return 0 if seat in self.winners else self.stock_count(seat)
        if seat not in self.winners:
            return 0
        left = sum(len(self.stocks[other]) for other in self.seats if other not in self.winners)
        return left if self.rules.scoring == "winner_points" else 25 + 5 * left

    def position(self):
        """The keys of `Game.to_dict` that say where the cards are."""
        seats = zip(self.stocks, self.hands, self.discards, strict=True)
        return {
            "current_player": self.mover,
            "builds": self.builds,
            "draw": self.draw,
            "completed": self.completed,
            "seats": [{"stock": s, "hand": sorted(h), "discards": d} for s, h, d in seats],
            "turn": self.turn,
            "passes": self.passes,
        }

    def view(self, viewer):
        """The attributes of a `View`."""

        def seen(seat, pile):
            if seat == viewer or self.rules.visible_discards == "all":
                return tuple(pile)
            return (*[None] * (len(pile) - 1), *pile[-1:])

        discards = tuple(tuple(seen(s, pile) for pile in self.discards[s]) for s in self.seats)
        tops = tuple(stock[-1] if stock else None for stock in self.stocks)
        open_piles = (self.hands[viewer], tops, self.completed, *self.builds, *chain(*discards))
        unseen = Counter(self.deck) - Counter(chain(*open_piles))
        return {
            "seat": viewer,
            "current_player": self.mover,
            "turn": self.turn,
            "is_over": self.ending is not None,
            "winners": self.winners,
            "hand": tuple(sorted(self.hands[viewer])),
            "builds": tuple(map(tuple, self.builds)),
            "build_heights": tuple(map(len, self.builds)),
            "completed": tuple(self.completed),
            "draw_size": len(self.draw),
            "unseen_counts": tuple(unseen[card] for card in range(self.top + 1)),
            "stock_tops": tops,
            "stock_sizes": tuple(map(len, self.stocks)),
            "hand_sizes": tuple(map(len, self.hands)),
            "discards": discards,
            "legal_actions": tuple(self.legal_actions() if viewer == self.mover else ()),
        }

    def remembered(self, viewer):
        moves = self.history[-64:]
        if self.rules.visible_discards == "all":
            return moves
        own = [index for index, (seat, _, _) in enumerate(moves) if seat == viewer]
        return moves[own[-1] + 1 :] if own else moves

    def greedy(self):
        hand, plays = self.hands[self.mover], sorted(self.plays().items())
        from_stock = [action for action, _ in plays if action // 4 in (0, 7)]
        numbered = [action for action, card in plays if card != WILD]
        from_hand = [action for action in numbered if action // 4 == 1]
        from_discards = [action for action in numbered if action not in from_hand]
        for choices in (from_stock, from_discards, from_hand):
            if choices:
                return choices[0]
        if not hand:
            return PASS
        stock = self.stocks[self.mover] or self.stocks[self.partner(self.mover)]
        gaps = [(stock[-1] - 1 - len(pile)) % self.top for pile in self.builds]
        if WILD in hand and (hand.count(WILD) >= min(gaps) or set(hand) == {WILD}):
            return 4 * 2 + gaps.index(min(gaps))

        def preference(choice):
            card, pile = choice
            cards = self.discards[self.mover][pile]
            if not cards:
                return 12, card, -pile
            rise = cards[-1] - card
            return {0: 20, 1: 18}.get(rise, 8 - rise if rise > 0 else rise), card, -pile

        piles = range(self.rules.discard_piles)
        choices = [(card, pile) for card in hand if card != WILD for pile in piles]
        card, pile = max(choices, key=preference)
        return 48 + 4 * card + pile


class Rounds:
    """A match."""

    def __init__(self, rules, seed):
        self.rules, self.seed = rules, seed
        self.game, self.round = Round(rules, seed), 0
        self.totals = (0,) * rules.players
        self.ending, self.winners, self.loser = None, (), None

    def step(self, action):
        self.game.step(action)
        if not self.game.ending:
            return
        self.round += 1
        self.totals = tuple(self.totals[seat] + self.game.points(seat) for seat in self.game.seats)
        highest, lowest = max(self.totals), min(self.totals)
        penalties = self.rules.scoring == "penalty_points"
        if highest > self.rules.target if penalties else highest >= self.rules.target:
            best = lowest if penalties else highest
            self.ending = "won"
            self.winners = tuple(seat for seat in self.game.seats if self.totals[seat] == best)
            self.loser = self.totals.index(highest) if penalties else None
        elif self.round == self.rules.max_rounds:
            self.ending = "cut_off"
        else:
            self.game = Round(self.rules, self.seed, self.round)
