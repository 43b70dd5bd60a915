"""Finds people, vehicles and animals in a frame."""
