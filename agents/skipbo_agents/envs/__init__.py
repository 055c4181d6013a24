"""One learner against other agents: the batch, and the Gymnasium environments on it."""
