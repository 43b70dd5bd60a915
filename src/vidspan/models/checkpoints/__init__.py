"""Saving, loading, converting and running trained models."""
