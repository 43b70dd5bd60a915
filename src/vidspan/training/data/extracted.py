"""A benchmark's features made from its own videos, so that the model can then search a file."""

from collections.abc import Sequence
from pathlib import Path

from vidspan.core.features import QueryFeatures, VideoFeatures
from vidspan.core.progress import Progress
from vidspan.datasets.example import Example
from vidspan.datasets.features import resampled
from vidspan.encoders.model_ref import Encoders
from vidspan.library.extraction import annotated
from vidspan.library.extraction.extractor import Extractor
from vidspan.training.settings import DataSettings


class ExtractedFeatures:
    def __init__(self, data: DataSettings, examples: Sequence[Example], progress: Progress) -> None:
        self.encoders, self.layout = Encoders.named(data.encoder), resampled.pinned(data.features())
        extractor, is_video = (
            Extractor(self.encoders, data.quality, progress),
            data.layout == "videos",
        )
        self._videos: dict[str, VideoFeatures] = {}
        queries = {}
        for example, video, query in annotated.cases(
            examples, Path(data.root), extractor, is_video=is_video
        ):
            if example.video not in self._videos:
                self._videos[example.video] = resampled.even_clips(video, self.layout)
            queries[example.query] = query
        encoded = resampled.with_tokens(list(queries.values()), self.layout, progress)
        self._queries = dict(zip(queries, encoded, strict=True))

    def video(self, example: Example) -> VideoFeatures:
        return self._videos[example.video]

    def query(self, example: Example) -> QueryFeatures:
        return self._queries[example.query]
