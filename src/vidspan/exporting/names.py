"""File names from people's text, which work on every system."""

import re
import unicodedata

_MOST_BYTES = 80
_DEVICES = re.compile(r"(con|prn|aux|nul|com\d|lpt\d)$", re.IGNORECASE)  # of Windows


def safe_stem(text: str, otherwise: str = "video") -> str:
    """Only letters, digits, and dashes or underscores between them."""
    letters = unicodedata.normalize("NFC", text)
    kept = "".join(c if c == "_" or unicodedata.category(c)[0] in "LMN" else "-" for c in letters)
    stem = re.sub("-+", "-", kept).encode()[:_MOST_BYTES].decode(errors="ignore").strip("-")
    return f"{stem}_" if _DEVICES.match(stem) else stem or otherwise


def time_in_a_name(seconds: float) -> str:
    minutes, rest = divmod(int(seconds), 60)
    return (
        f"{minutes // 60}h{minutes % 60:02}m{rest:02}s"
        if minutes >= 60
        else f"{minutes}m{rest:02}s"
    )
