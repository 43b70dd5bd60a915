"""The search pipeline: retrieve, ground, rank, drop duplicates, page."""
