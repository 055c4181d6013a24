"""Many games in one array: `GameBatch` for search, and `BatchEnv` for training."""
