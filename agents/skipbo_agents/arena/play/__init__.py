"""Which games are played, by whom and where."""
