"""Puts the parts together, over objects that keep their models loaded."""
