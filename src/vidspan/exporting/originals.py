"""Notices a video that is replaced while it is exported."""

import hashlib
from collections.abc import Iterable
from pathlib import Path

from vidspan.core.errors import VideoError
from vidspan.core.files import FileState

_HEAD_BYTES = 2**16


class Originals:
    """The videos as they were when an export began. One that is being recorded may grow."""

    def __init__(self, videos: Iterable[Path]) -> None:
        states = {video: FileState.at(video) for video in videos}
        self._known = {v: (state, _head(v, state.size)) for v, state in states.items() if state}

    def check(self, videos: Iterable[Path]) -> None:
        for video in self._known.keys() & videos:
            (before, head), now = self._known[video], FileState.at(video)
            is_whole = now and (before.is_like(now) or now.size > before.size)
            if not (is_whole and _head(video, before.size) == head):
                raise VideoError(
                    f"{video}: it was changed or removed during the export. Search it again."
                )


def _head(video: Path, size: int) -> bytes | None:
    try:
        if not video.is_file():  # reading a pipe would wait
            return None
        with video.open("rb") as file:
            return hashlib.sha256(file.read(min(size, _HEAD_BYTES))).digest()
    except OSError:  # the export itself says why
        return None
