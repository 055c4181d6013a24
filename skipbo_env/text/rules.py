"""The rules in play, and how to reply."""

from skipbo_env.rules import Rules

_SCORING = {
    "winner_points": "the winner of a round gains a point for each stock card the loser has left. "
    "The first to reach {} points wins",
    "penalty_points": "each loser of a round takes a point for each stock card they have left. "
    "Once someone is over {} points, the lowest total wins",
    "mattel": "the winner of a round gains 25 points, and 5 for each stock card the opponents have "
    "left. The first to reach {} points wins",
}


def describe_rules(rules: Rules, match: bool = True) -> str:
    """All that a player must be told once. `match=False` leaves out the scoring of a match."""
    wilds, copies, *_ = rules.card_counts
    stocks = f"{rules.stock_size} cards"
    if rules.head_start:
        sizes = (f"{size} cards for seat {seat}" for seat, size in enumerate(rules.stock_sizes))
        stocks = ", ".join(sizes)
    lines = [
        f"You are playing the card game Skip-Bo, at a table of {rules.players}. The deck has the "
        f"numbers 1 to {rules.top}, {copies} of each, and {wilds} wilds (W).",
        f"Each player has a stock ({stocks}) of which only the top card shows, a hidden hand, and "
        f"discard piles ({_piles('D', rules.discard_piles)}). "
        f"All share the build piles ({_piles('B', rules.build_piles)}).",
        f"Opposite seats (s and s+{rules.sides}) are partners. You may also play from your "
        "partner's stock (PS) and discard piles (as in PD1). A team wins when both its stocks "
        "are empty."
        if rules.partners
        else "The first to empty their stock wins. No other card matters.",
        "Your turn:",
        f"1. Your hand is drawn up to {rules.hand_size} cards.",
        "2. Play any number of cards, or none, onto build piles: from your hand, the top of your "
        f"stock, or the top of your discard piles. A build pile goes from 1 to {rules.top} in "
        "order, and is then set aside and starts anew. A wild stands for any number. If your hand "
        f"is empty after a play, you draw {rules.hand_size} and go on.",
        "3. End the turn by discarding one hand card onto any of your discard piles. With an empty "
        "hand, pass instead.",
        rules.forced_ones and "You may not end your turn while you could play a numbered 1.",
        rules.no_wild_discards and "You may not discard a wild.",
        rules.visible_discards == "top" and "Others see only the top card of a discard pile.",
        "When the draw pile runs out, the completed piles are shuffled into a new one. If all "
        "players pass in a row, "
        + ("it is a draw." if rules.blocked == "draw" else "the fewest stock cards win."),
        f"After {rules.max_turns} turns, a round ends with no winner.",
        match
        and f"In a match, whose table shows points, {_SCORING[rules.scoring].format(rules.target)}"
        f". After {rules.max_rounds} rounds, it ends with no winner.",
        "",
        "Moves: S>B1 plays your stock card onto build pile 1, 3>B1 or W>B1 a hand card, and D1>B1 "
        "the top of discard pile 1. 4>D1 discards a 4 from your hand. pass passes.",
        "End your reply with one line that gives your moves in order, such as",
        "MOVES: 1>B1, 2>B1, 4>D1",
        "They are played until your turn ends or a hidden card shows, and then you are asked "
        "again. If one of them is illegal, none is played.",
    ]
    return "\n".join(line for line in lines if isinstance(line, str))


def _piles(letter: str, count: int) -> str:
    return ", ".join(f"{letter}{pile + 1}" for pile in range(count))
