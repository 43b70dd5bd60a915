"""Writes videos' features to files."""

from collections.abc import Sequence
from contextlib import closing
from pathlib import Path

from vidspan.api.videos import checked_videos, is_fatal
from vidspan.core.errors import VideoError, VidspanError, warn
from vidspan.core.files import writing_to
from vidspan.core.progress import SILENT, Progress
from vidspan.core.quality import DEFAULT_QUALITY, Quality
from vidspan.encoders.model_ref import Encoders
from vidspan.library.extraction import exported
from vidspan.library.extraction.extractor import Extractor
from vidspan.library.files.paths import PathLike, VideoPath, path_list


def extract(
    paths: Sequence[PathLike],
    out: Path,
    *,
    encoder: str | None = None,
    sound: str | None = None,
    quality: Quality = DEFAULT_QUALITY,
    ray: str | None = None,
    progress: Progress = SILENT,
) -> int:
    """Writes features into `out`, mirroring subfolders, and returns the number of videos."""
    videos = checked_videos(path_list(paths))
    targets = _targets(videos, out)
    with writing_to(out):
        out.mkdir(parents=True, exist_ok=True)
    extractor, skipped = Extractor(Encoders.named(encoder, sound), quality, progress), 0
    by_file = {Path(video.path): video for video in videos}
    with closing(extractor.load(list(by_file), ray)) as results:
        for file, streams in results:
            video = by_file[file]
            if not isinstance(streams, VideoError):
                with writing_to(targets[video]):
                    exported.write(targets[video], streams)
            elif is_fatal(video, skipped := skipped + 1, videos):
                raise VideoError(video.with_its_name(str(streams)))
            else:
                warn(f"Skipped {video.with_its_name(str(streams))}")
    return len(videos) - skipped


def _targets(videos: list[VideoPath], out: Path) -> dict[VideoPath, Path]:
    targets, owners = {}, dict[str, str]()
    for video in videos:
        within = Path(video.path).relative_to(video.root)
        targets[video] = target = out / within.with_suffix(exported.SUFFIX)
        for path in (target, exported.audio_file(target)):
            # Many file systems are case-insensitive.
            if (owner := owners.setdefault(str(path).casefold(), video.name)) != video.name:
                raise VidspanError(
                    f"{owner} and {video.name} would both be written to {path}. "
                    "Rename one, or extract them to different folders."
                )
        exported.check_replaceable(target)
    return targets
