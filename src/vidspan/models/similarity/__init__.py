"""The grounder that needs no training. `docs/similarity.md` explains it."""
