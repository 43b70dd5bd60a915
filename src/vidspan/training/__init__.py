"""Recipes, batches, the Lightning module and run folders. See `docs/guides/training.md`."""
