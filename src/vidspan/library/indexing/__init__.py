"""Encoding videos into the library, on this machine or on a Ray cluster."""
