"""Loads the features for annotated examples, from videos or from feature files."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import closing
from pathlib import Path

from vidspan.core.errors import VidspanError
from vidspan.core.features import QueryFeatures, VideoFeatures
from vidspan.core.files import VIDEO_SUFFIXES
from vidspan.datasets.example import Example
from vidspan.library.extraction import exported
from vidspan.library.extraction.extractor import Extractor
from vidspan.library.files.folders import locate
from vidspan.media.container import probe_duration

Case = tuple[Example, VideoFeatures, QueryFeatures]


def cases(
    examples: Sequence[Example], folder: Path | None, extractor: Extractor, *, is_video: bool
) -> Iterator[Case]:
    """Yields examples with their features, by video. All files are located before slow work."""
    by_video = defaultdict(list)
    for example in examples:
        by_video[example.video].append(example)
    files = locate(by_video, folder, VIDEO_SUFFIXES if is_video else exported.SUFFIXES)
    progress, encoders = extractor.progress, extractor.encoders
    if is_video:
        for file in progress.each("Checking videos", list(files.values())):
            probe_duration(file)
        videos = extractor.videos(list(files.values()))
    else:
        names = progress.each("Videos", list(files))
        videos = (exported.read(files[n], by_video[n][0].duration, encoders) for n in names)
    with closing(videos):
        for (name, file), video in zip(files.items(), videos, strict=True):
            queries = extractor.queries([example.query for example in by_video[name]])
            if (dim := video.embeddings.shape[1]) != len(queries[0].embedding):
                raise VidspanError(
                    f"{file}: its features have dim {dim}, but the encoder {encoders.image} has "
                    f"{len(queries[0].embedding)}. Give --encoder the model that made them."
                )
            yield from ((e, video, query) for e, query in zip(by_video[name], queries, strict=True))
