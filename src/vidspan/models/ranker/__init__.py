"""Gives each moment its final score: `docs/internals/ranker.md`."""
