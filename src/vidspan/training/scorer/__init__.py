"""Fits the default model's scorer, with cross-validation over scenes."""
