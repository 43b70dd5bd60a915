"""Crops round what differs from a still camera's background: `docs/internals/regions.md`."""
