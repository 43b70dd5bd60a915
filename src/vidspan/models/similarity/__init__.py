"""The grounder that needs no training. `docs/internals/similarity.md` explains it."""
