"""Video metadata, film strips, and small transcodes that browsers can play."""

import threading
from collections import defaultdict
from contextlib import suppress
from functools import lru_cache
from pathlib import Path

from vidspan.core.files import atomic_file
from vidspan.core.progress import Progress
from vidspan.exporting.strips import film_strip, image_spec_for
from vidspan.media.cutting import PREVIEW, VideoSpan, write_cut
from vidspan.media.frame_times import frame_times
from vidspan.media.metadata import VideoMetadata, read_metadata
from vidspan.media.stills import as_jpeg
from vidspan.web.state.video_registry import ServedVideo

MAX_SECONDS = 600
_MAX_BYTES = 2 * 10**9


class Previews:
    def __init__(self, folder: Path, progress: Progress) -> None:
        self._folder, self._progress = folder, progress
        self._locks: dict[Path, threading.Lock] = defaultdict(threading.Lock)

    def file_of(self, video: ServedVideo, start: int, end: int) -> Path:
        return self._folder / f"{video.id}-{start}-{end}.mp4"

    def make(self, video: ServedVideo, start: int, end: int) -> None:
        file = self.file_of(video, start, end)
        with self._locks[file]:
            if not file.exists():
                self._evict()
                span = VideoSpan(video.path, start, end, video.duration)
                with atomic_file(file) as temporary, self._progress.task("Preview") as report:
                    write_cut([span], temporary, PREVIEW, report)

    def _evict(self) -> None:
        with suppress(OSError):  # another thread may be doing the same
            newest_first = sorted(self._folder.glob("*.mp4"), key=lambda f: -f.stat().st_mtime)
            total = 0
            for file in newest_first:
                if (total := total + file.stat().st_size) > _MAX_BYTES:
                    file.unlink()


@lru_cache(maxsize=256)
def metadata_of(video: ServedVideo) -> VideoMetadata:
    return read_metadata(video.path)


@lru_cache(maxsize=256)
def frames_jpeg(video: ServedVideo, span: tuple[float, float], count: int, height: int) -> bytes:
    spec = image_spec_for(metadata_of(video), height)
    return as_jpeg(film_strip(video.path, span, count, spec, video.duration))


@lru_cache(maxsize=256)
def times_of(video: ServedVideo, start: float, end: float) -> list[float]:
    return frame_times(video.path, metadata_of(video), start, end, video.duration)
