"""Searching many videos: a first stage picks stretches, and a grounder ranks what is in them."""
