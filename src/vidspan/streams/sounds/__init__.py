"""Sounds other than words, searched with `--match heard`."""
