"""What the bots look ahead with: how near a card is, and every way to play a turn."""
