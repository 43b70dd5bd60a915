"""Writing videos' features as files."""

from collections.abc import Sequence
from pathlib import Path

from vidspan.api.videos import PathLike, usable, videos_at
from vidspan.core.errors import VidspanError
from vidspan.core.files import writing_to
from vidspan.core.progress import SILENT, Progress
from vidspan.core.quality import Quality
from vidspan.encoders.source import Encoders
from vidspan.library import exported
from vidspan.library.extractor import Extractor


def extract(
    paths: Sequence[PathLike],
    out: Path,
    *,
    encoder: str | None = None,
    sound: str | None = None,
    quality: Quality = Quality.BALANCED,
    progress: Progress = SILENT,
) -> int:
    """Gives the number of videos. `out` gets the subfolders that they lie in."""
    videos = videos_at(paths)
    targets = _targets(videos, out)
    with writing_to(out):
        out.mkdir(parents=True, exist_ok=True)
    extractor, count = Extractor(Encoders.named(encoder, sound), quality, progress), 0
    for name, (picture, heard) in usable(videos, extractor.streams(list(map(Path, videos)))):
        with writing_to(targets[name]):
            exported.write(targets[name], picture, extractor.encoder.spec(quality), heard)
        count += 1
    return count


def _targets(videos: dict[str, Path | None], out: Path) -> dict[str, Path]:
    targets, owners = {}, dict[str, str]()
    for name, folder in videos.items():
        within = Path(name).relative_to(folder or Path(name).parent)
        targets[name] = target = out / within.with_suffix(exported.SUFFIX)
        for path in (target, exported.sound_file(target)):
            # Many disks do not tell capitals from small letters.
            if (owner := owners.setdefault(str(path).casefold(), name)) != name:
                raise VidspanError(
                    f"{owner} and {name} would both be written to {path}. "
                    "Rename one, or extract them to different folders."
                )
        exported.check_replaceable(target)
    return targets
