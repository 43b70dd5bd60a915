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
from vidspan.library.indexing.jobs import Job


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
    # A cluster only fills the store, from which the features are then loaded.
    failed = {} if ray is None else _store_on_cluster(videos, extractor, ray)
    files = [Path(video.name) for video in videos if video.path not in failed]
    with closing(extractor.load(files)) as results:
        for video in videos:
            result = failed.get(video.path) or next(results)
            if not isinstance(result, VideoError):
                with writing_to(targets[video]):
                    exported.write(targets[video], *result)
            elif is_fatal(video, skipped := skipped + 1, videos):
                raise result
            else:
                warn(f"Skipped {result}")
    return len(videos) - skipped


def _store_on_cluster(
    videos: list[VideoPath], extractor: Extractor, ray: str
) -> dict[str, VideoError]:
    from vidspan.library.indexing.cluster import on_cluster

    jobs = [Job(Path(video.path), extractor.streams) for video in videos]
    with closing(on_cluster(ray, jobs, extractor.store)) as outcomes:
        ended = [next(outcomes) for _ in extractor.progress.each("Encoding on the cluster", jobs)]
    return {str(job.video): error for job, error in ended if isinstance(error, VideoError)}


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
