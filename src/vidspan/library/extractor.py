"""The one way from video files and sentences to features, for searching and for training."""

from collections.abc import Generator, Sequence
from contextlib import closing
from pathlib import Path

from vidspan.core.errors import VideoError
from vidspan.core.features import QueryFeatures, VideoFeatures
from vidspan.core.progress import SILENT, Progress
from vidspan.core.quality import Quality
from vidspan.encoders import encoder as encoding
from vidspan.encoders.source import Encoders
from vidspan.library.array_file import Contents
from vidspan.library.listening import sound_of, with_sound
from vidspan.library.several import features_of_each
from vidspan.library.store import FeatureStore, default_home

_QUERIES_AT_ONCE = 256


class Extractor:
    def __init__(
        self, encoders: Encoders, quality: Quality | None = None, progress: Progress = SILENT
    ) -> None:
        self.encoders, self.quality, self.progress = encoders, quality, progress
        self.encoder = encoding.encoder_for(encoders.picture)
        self.store = FeatureStore(default_home(), progress)

    def queries(self, sentences: Sequence[str]) -> list[QueryFeatures]:
        self.encoder.prepare(self.progress)
        firsts = range(0, len(sentences), _QUERIES_AT_ONCE)
        return [
            query
            for first in self.progress.each("Encoding queries", firsts)
            for query in self.encoder.encode_queries(sentences[first : first + _QUERIES_AT_ONCE])
        ]

    def video(self, path: Path) -> VideoFeatures:
        (result,) = self.videos([path])
        if isinstance(result, VideoError):
            raise result
        return result

    def videos(self, paths: Sequence[Path]) -> Generator[VideoFeatures | VideoError]:
        """In order. A video that cannot be used gives its error, and the others go on."""
        with closing(self.streams(paths)) as results:
            for result in results:
                yield result if isinstance(result, VideoError) else joined(*result)

    def streams(
        self, paths: Sequence[Path]
    ) -> Generator[tuple[VideoFeatures, Contents | None] | VideoError]:
        """The picture and the sound apart."""
        sound = self.encoders.sound
        with closing(features_of_each(paths, self.encoder, self.quality, self.progress)) as results:
            for path, seen in zip(paths, results, strict=True):
                if isinstance(seen, VideoError):
                    yield seen
                else:
                    yield seen, sound_of(path, seen.duration, sound, self.store) if sound else None


def joined(picture: VideoFeatures, sound: Contents | None) -> VideoFeatures:
    return with_sound(picture, sound.arrays["rows"]) if sound else picture
