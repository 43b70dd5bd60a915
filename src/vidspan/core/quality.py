"""The setting that trades encoding speed for accuracy."""

from enum import StrEnum


class Quality(StrEnum):
    """Quality levels, from fastest to most accurate."""

    FAST = "fast"
    BALANCED = "balanced"
    FINE = "fine"
    BEST = "best"


DEFAULT_QUALITY = Quality.FINE
