"""Storage and indexing, so that each video is encoded once."""
