"""Finding the subtitle files that lie beside a video."""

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
    """It lists each folder only once."""

    def __init__(self) -> None:
        self._by_stem = cache(_by_stem)

    def of(self, video: Path) -> list[Path]:
        """One that names no language comes first, then English, which encoders know best."""
        tags = {
            path: path.stem[len(video.stem) :].removeprefix(video.suffix).lower()
            for path in self._by_stem(video.parent).get(video.stem, ())
        }
        own = (path for path, tag in tags.items() if _LANGUAGE.fullmatch(tag))
        return sorted(
            own, key=lambda p: ("forced" in tags[p], bool(tags[p]), ".en" not in tags[p], p)
        )


def _by_stem(folder: Path) -> dict[str, list[Path]]:
    """Each file under every stem that a video of its own could have."""
    found = defaultdict(list)
    with suppress(OSError):
        for name in os.listdir(folder):  # noqa: PTH208 (most names never need a Path)
            if name.lower().endswith(_SUFFIXES):
                for dot in re.finditer(r"\.", name):
                    found[name[: dot.start()]].append(folder / name)
    return found
