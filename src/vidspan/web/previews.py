"""Small copies of parts of videos that a browser cannot play. They are made when asked for."""

import threading
from collections import defaultdict
from contextlib import suppress
from pathlib import Path

from vidspan.core.files import appearing_whole
from vidspan.media.cutting import PREVIEW, Piece, write_cut
from vidspan.web.shelf import Shelved

LONGEST_SECONDS = 600
_MOST_BYTES = 2 * 10**9


class Previews:
    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._making: dict[Path, threading.Lock] = defaultdict(threading.Lock)

    def file_of(self, video: Shelved, start: int, end: int) -> Path:
        return self._folder / f"{video.id}-{start}-{end}.mp4"

    def make(self, video: Shelved, start: int, end: int) -> None:
        file = self.file_of(video, start, end)
        with self._making[file]:
            if not file.exists():
                self._make_room()
                with appearing_whole(file) as unfinished:
                    write_cut(
                        [Piece(video.path, start, end, video.stream.seconds)], unfinished, PREVIEW
                    )

    def _make_room(self) -> None:
        with suppress(OSError):  # another thread may be doing the same
            newest_first = sorted(self._folder.glob("*.mp4"), key=lambda f: -f.stat().st_mtime)
            total = 0
            for file in newest_first:
                if (total := total + file.stat().st_size) > _MOST_BYTES:
                    file.unlink()
