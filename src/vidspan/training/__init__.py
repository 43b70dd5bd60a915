"""Recipes, batches, the Lightning module and run folders. See `docs/training.md`."""
