"""Writing videos' features as files."""

import os
from collections.abc import Generator, Sequence
from contextlib import closing
from pathlib import Path

from vidspan.api.videos import checked_places, usable
from vidspan.core.errors import VideoError, VidspanError
from vidspan.core.features import VideoFeatures
from vidspan.core.files import writing_to
from vidspan.core.progress import SILENT, Progress
from vidspan.core.quality import Quality
from vidspan.encoders.source import Encoders
from vidspan.library import exported
from vidspan.library.array_file import Contents
from vidspan.library.extractor import Extractor
from vidspan.library.jobs import Job
from vidspan.library.places import PathLike, Place, listed
from vidspan.library.store import picture_spec


def extract(
    paths: Sequence[PathLike],
    out: Path,
    *,
    encoder: str | None = None,
    sound: str | None = None,
    quality: Quality = Quality.BALANCED,
    ray: str | None = None,
    progress: Progress = SILENT,
) -> int:
    """Gives the number of videos. `out` gets the subfolders that they lie in."""
    places = checked_places(listed(paths))
    targets = _targets(places, out)
    with writing_to(out):
        out.mkdir(parents=True, exist_ok=True)
    extractor, count = Extractor(Encoders.named(encoder, sound), quality, progress), 0
    spec = picture_spec(extractor.encoders.picture, quality)
    for place, (picture, heard) in usable(places, _streams(places, extractor, ray)):
        with writing_to(targets[place]):
            exported.write(targets[place], picture, spec, heard)
        count += 1
    return count


def _streams(
    places: list[Place], extractor: Extractor, ray: str | None
) -> Generator[tuple[VideoFeatures, Contents | None] | VideoError]:
    """A cluster puts them in the store, and they are read from there."""
    failed = {} if ray is None else _store_on_cluster(places, extractor, ray)
    paths = [Path(place.name) for place in places if place.path not in failed]
    with closing(extractor.streams(paths)) as results:
        for place in places:
            yield failed.get(place.path) or next(results)


def _store_on_cluster(places: list[Place], extractor: Extractor, ray: str) -> dict[str, VideoError]:
    from vidspan.library.cluster import on_cluster

    jobs = [Job(Path(place.path), extractor.encoders, extractor.quality) for place in places]
    with closing(on_cluster(ray, jobs, extractor.store)) as outcomes:
        ended = [next(outcomes) for _ in extractor.progress.each("Encoding on the cluster", jobs)]
    return {os.fspath(job.video): error for job, error in ended if isinstance(error, VideoError)}


def _targets(places: list[Place], out: Path) -> dict[Place, Path]:
    targets, owners = {}, dict[str, str]()
    for place in places:
        within = Path(place.path).relative_to(place.root)
        targets[place] = target = out / within.with_suffix(exported.SUFFIX)
        for path in (target, exported.sound_file(target)):
            # Many disks do not tell capitals from small letters.
            if (owner := owners.setdefault(str(path).casefold(), place.name)) != place.name:
                raise VidspanError(
                    f"{owner} and {place.name} would both be written to {path}. "
                    "Rename one, or extract them to different folders."
                )
        exported.check_replaceable(target)
    return targets
