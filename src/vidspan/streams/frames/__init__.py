"""Embeddings of sampled frames, searched with `--match seen`."""
