"""The rule for bad files: one that was named is an error, and one in a folder is skipped."""

from collections.abc import Sequence
from pathlib import Path

from vidspan.library.files.paths import VideoPath
from vidspan.library.files.scanning import checked_scan
from vidspan.media.container import probe_duration


def checked_videos(given: Sequence[str]) -> list[VideoPath]:
    """Finds the videos, and probes those that were named directly, before any slow work."""
    videos = checked_scan(given).videos
    for video in videos:
        if video.is_named:
            probe_duration(Path(video.name))
    return videos


def is_fatal(bad: VideoPath, bad_count: int, videos: Sequence[VideoPath]) -> bool:
    """Whether a bad file is an error: it was named directly, or no usable file is left."""
    return bad.is_named or bad_count == len(videos)
