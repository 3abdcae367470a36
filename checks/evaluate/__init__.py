"""The evaluator, which works out what a node may hold, and `uses`, which follows a value forwards."""
