"""Tracks of the things that a still camera sees, and crops of them: `docs/internals/regions.md`."""
