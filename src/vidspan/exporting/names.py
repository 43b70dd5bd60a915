"""Portable file names from arbitrary text."""

import re
import unicodedata

_MAX_BYTES = 80
_DEVICES = re.compile(r"(con|prn|aux|nul|com\d|lpt\d)$", re.IGNORECASE)  # reserved on Windows


def safe_stem(text: str, otherwise: str = "video") -> str:
    """Reduces text to letters, digits, underscores and inner dashes."""
    letters = unicodedata.normalize("NFC", text)
    kept = "".join(c if c == "_" or unicodedata.category(c)[0] in "LMN" else "-" for c in letters)
    stem = re.sub("-+", "-", kept).encode()[:_MAX_BYTES].decode(errors="ignore").strip("-")
    return f"{stem}_" if _DEVICES.match(stem) else stem or otherwise


def time_label(seconds: float) -> str:
    minutes, rest = divmod(int(seconds), 60)
    hours, minutes = divmod(minutes, 60)
    return f"{hours}h{minutes:02}m{rest:02}s" if hours > 0 else f"{minutes}m{rest:02}s"
