"""Portable file names from arbitrary text."""

import re
import unicodedata

_MAX_BYTES, _MAX_OWN_BYTES = 80, 200
_FORBIDDEN = '<>:"/\\|?*'
_DEVICES = re.compile(r"(con|prn|aux|nul|com\d|lpt\d)$", re.IGNORECASE)  # reserved on Windows


def safe_stem(text: str, otherwise: str = "video") -> str:
    """Reduces text to letters, digits, underscores and inner dashes."""
    letters = unicodedata.normalize("NFC", text)
    kept = "".join(c if c == "_" or unicodedata.category(c)[0] in "LMN" else "-" for c in letters)
    stem = re.sub("-+", "-", kept).encode()[:_MAX_BYTES].decode(errors="ignore").strip("-")
    return f"{stem}_" if _DEVICES.match(stem) else stem or otherwise


def portable_stem(text: str) -> str:
    """Keeps a file's own name, but for what some system forbids or would hide."""
    letters = unicodedata.normalize("NFC", text)
    kept = "".join(c if c.isprintable() and c not in _FORBIDDEN else "-" for c in letters)
    stem = kept.encode()[:_MAX_OWN_BYTES].decode(errors="ignore").lstrip(". -").rstrip(". ")
    return f"_{stem}" if _DEVICES.match(stem.partition(".")[0]) else stem or "video"


def time_label(seconds: float) -> str:
    minutes, rest = divmod(int(seconds), 60)
    hours, minutes = divmod(minutes, 60)
    return f"{hours}h{minutes:02}m{rest:02}s" if hours > 0 else f"{minutes}m{rest:02}s"
