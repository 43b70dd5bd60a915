"""Fits a ranker for a model that is already trained."""
