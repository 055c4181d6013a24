"""Skip-Bo agents, and the arena that compares them."""
