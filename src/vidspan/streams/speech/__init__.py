"""Subtitles and transcripts, searched with `--match said`."""
