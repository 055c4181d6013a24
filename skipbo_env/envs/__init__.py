"""The PettingZoo environment, and our names in the registries."""
