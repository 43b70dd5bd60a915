"""CLIP-like models, which embed frames and queries in one space."""
