"""Loading training data, and batching it."""
