"""Readers of feature files that other tools made."""
