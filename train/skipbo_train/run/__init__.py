"""A training run, whatever its algorithm: the recipe, the folder, evaluation and resuming."""
