"""The columns of the `moves` observation. A value above a field's highest is clipped.

"My stock card" is the observer's or, once that stock is empty, the partner's. "The rival" is the
next player. Numbers wrap round after the top. A card is "at hand" in the hand or on top of a
discard pile that the observer may play from. Looking ahead sees six cards down a discard pile.
"""

from skipbo_env.observations.layout import Field
from skipbo_env.rules import MAX_HAND


def _field(name: str, high: int, meaning: str) -> Field:
    return Field(name, 1, high, meaning)


MOVE_FIELDS = (
    _field("same_as", 105, "1 + the lowest action with an equal row; 0 if the action is illegal"),
    _field("plays_stock", 1, "A stock card is played. The one under it counts as unknown"),
    _field("wins", 1, "That was the side's last stock card"),
    _field("ends_turn", 1, "A discard or a pass; in the last row, it is not the observer's move"),
    _field("plays_hand", 1, "A hand card is played"),
    _field("plays_discard", 1, "A card from a discard pile is played"),
    _field("moves_wild", 1, "The card that is played or discarded is a wild"),
    _field("draws", 1, "The play leaves the hand empty, so new cards are drawn"),
)
_CARD_FIELDS = (
    _field("wait", 12, "cards to play before the nearest build pile needs it"),
    _field("below_stock", 12, "how far it is below my stock card"),
    _field("on_way", 1, "the nearest build pile needs it before my stock card"),
    _field("copies", 3, "other copies at hand"),
)
CARD_FIELDS = tuple(
    field._replace(name=f"{name}_{field.name}", meaning=f"{words}: {field.meaning}")
    for name, words in (("card", "The number moved"), ("under", "The number covered or uncovered"))
    for field in _CARD_FIELDS
)
PILE_FIELDS = (
    _field("pile_depth", 6, "Cards under the moved one in its discard pile"),
    _field("on_empty", 1, "There are none"),
    _field("on_wild", 1, "The card under it is a wild"),
    _field("on_same", 1, "The card under it is the same number"),
    _field("on_next", 1, "The card under it is one higher"),
    _field("on_near", 1, "The card under it is two or three higher"),
    _field("rise", 12, "How much higher the card under it is"),
    _field("pile_run", 5, "Cards under it that lie in order, each equal or one higher"),
)
HOLDING_FIELDS = (
    _field("hand_size", MAX_HAND, "Cards in hand, before any draw"),
    _field("hand_wilds", 4, "Wilds in hand"),
    _field("pile_wilds", 4, "Wilds on top of discard piles"),
    _field("hand_numbers", MAX_HAND, "Distinct numbers in hand"),
    _field("numbers_at_hand", 9, "Distinct numbers at hand"),
    _field("numbers_two_deep", 12, "The same, with the second card of each discard pile"),
    _field("empty_piles", 4, "Own discard piles that are empty"),
    _field("pile_cards", 40, "Cards in own discard piles"),
    _field("disorder", 16, "Own discards that lie on neither their number nor the next"),
    _field("ladder", 6, "Numbers at hand in a row, down from just below my stock card"),
    _field("approach", 6, "How many of the six numbers below my stock card are at hand"),
    _field("holds_rival_card", 1, "The number of the rival's stock card is at hand"),
)
REACH_FIELDS = (
    _field("stock_distance", 12, "Cards between the nearest build pile and my stock card"),
    _field("stock_gaps", 6, "The fewest of them that neither hand nor discards supply"),
    _field("stock_lacking", 6, "The fewest that are still missing when the wilds are spent"),
    _field("stock_free", 1, "My stock card can be reached without a wild"),
    _field("stock_in_reach", 1, "My stock card can be reached"),
    _field("stock_chance", 100, "The estimated chance of that after the next draw, in percent"),
    _field("cover_free", 13, "Numbers that could be reached without a wild, as a next stock card"),
    _field("cover", 13, "The same, with wilds"),
    _field("partner_lacking", 6, "1 + the cards missing to the partner's stock card; 0 if none"),
    _field("hand_stuck", MAX_HAND, "Hand cards that this turn can't play, going cheapest first"),
    _field("can_empty", 1, "That empties the hand"),
    _field("empty_wilds", 4, "The wilds that emptying it spends on gaps"),
)
RIVAL_FIELDS = (
    _field("rival_distance", 12, "Cards between the nearest build pile and the rival's stock card"),
    _field("rival_gaps", 6, "The fewest of them that the rival's visible discards don't supply"),
    _field("rival_chance", 100, "The estimated chance that a new hand lets them reach it"),
    _field("rival_fallback", 100, "The same on their second best build pile"),
    _field("rival_cover", 13, "Numbers that the rival's discards alone could reach"),
    _field("rival_run", 6, "The most discards that the rival can play in a row"),
    _field("rival_hand", MAX_HAND, "Cards in the rival's hand"),
    _field("block_free", 100, "The lowest `rival_chance` that this turn can leave without a wild"),
    _field("block", 100, "The same, with wilds. Both take each build pile by itself"),
    _field("others_chance", 100, "As `rival_chance`, the highest among the later opponents"),
    _field("partner_chance", 100, "As `rival_chance`, for the partner"),
)
RACE_FIELDS = (
    _field("stock_left", 60, "Stock cards of the observer's side"),
    _field("rival_stock_left", 60, "Stock cards of the rival's side"),
    _field("leader_stock_left", 60, "The fewest stock cards of any opposing side"),
    _field("opponents", 5, "Players on other sides"),
    _field("cards_left", 30, "Cards in the draw pile and among the completed ones"),
)
FIELDS = (
    *(*MOVE_FIELDS, *CARD_FIELDS, *PILE_FIELDS, *HOLDING_FIELDS),
    *(*REACH_FIELDS, *RIVAL_FIELDS, *RACE_FIELDS),
)

SAME_AS, PLAYS_STOCK, WINS, ENDS_TURN, PLAYS_HAND, PLAYS_DISCARD, MOVES_WILD, DRAWS = range(8)
CARD, UNDER = 8, 12
WAIT, BELOW_STOCK, ON_WAY, COPIES = range(4)  # from CARD or UNDER
PILE_DEPTH, ON_EMPTY, ON_WILD, ON_SAME, ON_NEXT, ON_NEAR, RISE, PILE_RUN = range(16, 24)
HAND_SIZE, HAND_WILDS, PILE_WILDS, HAND_NUMBERS, NUMBERS_AT_HAND, NUMBERS_TWO_DEEP = range(24, 30)
EMPTY_PILES, PILE_CARDS, DISORDER, LADDER, APPROACH, HOLDS_RIVAL_CARD = range(30, 36)
STOCK_DISTANCE, STOCK_GAPS, STOCK_LACKING, STOCK_FREE, STOCK_IN_REACH, STOCK_CHANCE = range(36, 42)
COVER_FREE, COVER, PARTNER_LACKING, HAND_STUCK, CAN_EMPTY, EMPTY_WILDS = range(42, 48)
RIVAL_DISTANCE, RIVAL_GAPS, RIVAL_CHANCE, RIVAL_FALLBACK, RIVAL_COVER, RIVAL_RUN = range(48, 54)
RIVAL_HAND, BLOCK_FREE, BLOCK, OTHERS_CHANCE, PARTNER_CHANCE = range(54, 59)
STOCK_LEFT, RIVAL_STOCK_LEFT, LEADER_STOCK_LEFT, OPPONENTS, CARDS_LEFT = range(59, 64)
