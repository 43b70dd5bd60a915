"""The files into which a GoPro splits one recording. Recent models date them all by its start."""

import re
from pathlib import Path

# GH020042.MP4 is the second chapter of recording 42.
_NAME = re.compile(r"(G[HX])(\d\d)(\d{4}\.MP4)", re.IGNORECASE)


def earlier_chapters(path: Path) -> list[Path]:
    """Those that its name says come before it, whether or not they exist."""
    if not (name := _NAME.fullmatch(path.name)):
        return []
    codec, chapter, rest = name.groups()
    return [path.with_name(f"{codec}{number:02}{rest}") for number in range(1, int(chapter))]


def next_chapter(path: Path) -> Path | None:
    """The one that would follow it, whether or not that exists."""
    if not (name := _NAME.fullmatch(path.name)):
        return None
    codec, chapter, rest = name.groups()
    return path.with_name(f"{codec}{int(chapter) + 1:02}{rest}")
