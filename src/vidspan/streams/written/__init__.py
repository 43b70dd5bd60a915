"""The text on screen, searched with `--match written`."""
