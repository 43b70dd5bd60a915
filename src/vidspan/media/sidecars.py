"""Finding the sidecar subtitle files next to a video."""

import os
import re
from collections import defaultdict
from contextlib import suppress
from functools import cache
from pathlib import Path

_SUFFIXES = (".srt", ".vtt", ".ass", ".ssa")
# As in film.en.srt, film.pt-BR.srt and film.eng.sdh.srt. film.part2.srt is another video's.
_LANGUAGE = re.compile(r"(\.([a-z]{2,3}([-_]\w+)?|english|default|forced))*", re.IGNORECASE)


class Sidecars:
    """Finds sidecars, listing each folder only once."""

    def __init__(self) -> None:
        self._by_stem = cache(_by_stem)

    def of(self, video: Path) -> list[Path]:
        """A video's sidecars: untagged first, then English, which encoders know best."""
        ranked = []
        for path in self._by_stem(video.parent).get(video.stem, ()):
            tag = path.stem[len(video.stem) :].removeprefix(video.suffix).lower()
            if _LANGUAGE.fullmatch(tag):
                ranked.append(("forced" in tag, bool(tag), ".en" not in tag, path))
        return [path for *_, path in sorted(ranked)]


def _by_stem(folder: Path) -> dict[str, list[Path]]:
    """Maps every possible video stem to the subtitle files that start with it."""
    found = defaultdict(list)
    with suppress(OSError):
        for name in os.listdir(folder):  # noqa: PTH208 (most names never need a Path)
            if name.lower().endswith(_SUFFIXES):
                for dot in re.finditer(r"\.", name):
                    found[name[: dot.start()]].append(folder / name)
    return found
