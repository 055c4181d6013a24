"""The compiled bots, from the weakest to the strongest."""
