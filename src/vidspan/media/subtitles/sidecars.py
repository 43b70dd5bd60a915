"""Finds the subtitle files that lie beside a video."""

import os
import re
import unicodedata
from collections import defaultdict
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import NamedTuple

from vidspan.core.files import VIDEO_SUFFIXES

READABLE = (".srt", ".vtt", ".sbv", ".ass", ".ssa", ".ttml", ".dfxp", ".itt", ".smi", ".sami")
_UNREADABLE = (".scc", ".mcc", ".stl", ".cap", ".sub", ".sup")  # listed so that they are named
# What may follow the video's name. Other numbers, as in film.part2.srt, suggest another video.
_TAGS = re.compile(
    r"""(\.([^\d.]+ | [a-z]{2,3}-\d{3} | \d\d?(?=\.)))*  # .German, .es-419, or a track's .2.eng
    | [-_ ]+ ([a-z]{2}([-_][a-z]{2,4})? | eng | english)  # -en-US, as Teams writes
    | [ ]? \(\D+\)""",
    re.VERBOSE,
)
_ENGLISH = re.compile(r"(?<![a-z])en(g|glish)?(?![a-z])")
_ZOOM_VIEW = re.compile(r"(?<=_recording)(_[a-z]+)?_\d+x\d+$")  # which its transcripts leave out


class Sidecar(NamedTuple):
    path: Path
    tags: str  # what lies between the video's name and the suffix

    @property
    def is_certain(self) -> bool:
        """Whether its name leaves no doubt that it is this video's."""
        return _TAGS.fullmatch(self.tags) is not None


class Sidecars:
    """Finds sidecars, without listing a folder again for each video."""

    def __init__(self) -> None:
        self._by_video = cache(_by_video)

    def of(self, video: Path) -> list[Sidecar]:
        """A video's sidecars: untagged first, then English, which encoders know best."""

        def rank(sidecar: Sidecar) -> tuple[object, ...]:
            tags, is_inexact = sidecar.tags, not sidecar.path.name.startswith(video.stem)
            return "forced" in tags, bool(tags), not _ENGLISH.search(tags), is_inexact, sidecar.path

        names = _names(video.name)
        found = self._by_video(video.parent, _folded(video.suffix))
        return sorted((sidecar for name in names for sidecar in found.get(name, ())), key=rank)


def _by_video(folder: Path, suffix: str) -> dict[str, list[Sidecar]]:
    """Gives each subtitle file to the video with the longest name that it starts with."""
    found, files = defaultdict(list), []
    with suppress(OSError):
        files = os.listdir(folder)  # noqa: PTH208 (most names never need a Path)
    suffixes = (*VIDEO_SUFFIXES, suffix)
    videos = {name for file in files if file.lower().endswith(suffixes) for name in _names(file)}
    for file in files:
        if file.lower().endswith(READABLE + _UNREADABLE):
            stem = _folded(file).rpartition(".")[0]
            ends = [gap.start() for gap in re.finditer(r"[-_ .(]|$", stem)]
            if end := max((end for end in ends if stem[:end] in videos), default=0):
                found[stem[:end]].append(Sidecar(folder / file, stem[end:]))
    return found


def _names(video: str) -> set[str]:
    stem = (name := _folded(video)).rpartition(".")[0] or name
    return {name, stem, _ZOOM_VIEW.sub("", stem)}


def _folded(name: str) -> str:
    """Ignores case and the form of accents, both of which change as files are copied."""
    return unicodedata.normalize("NFC", name).casefold()
