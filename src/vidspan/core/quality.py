"""The one setting that trades the speed of encoding for care."""

from enum import StrEnum


class Quality(StrEnum):
    """In order of rising care."""

    FAST = "fast"
    BALANCED = "balanced"
    BEST = "best"
