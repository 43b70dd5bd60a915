"""The setting that trades encoding speed for accuracy."""

from enum import StrEnum


class Quality(StrEnum):
    """Quality levels, from fastest to most accurate."""

    FAST = "fast"
    BALANCED = "balanced"
    BEST = "best"
