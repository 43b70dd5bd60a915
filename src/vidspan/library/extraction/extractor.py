"""Turns video files and sentences into a grounder's inputs, without the catalogue."""

from collections.abc import Generator, Sequence
from contextlib import closing
from itertools import chain
from pathlib import Path
from typing import NamedTuple

from vidspan.core.errors import VideoError, warn
from vidspan.core.features import QueryFeatures, VideoFeatures
from vidspan.core.progress import SILENT, Progress
from vidspan.core.quality import Quality
from vidspan.encoders.model_ref import Encoders
from vidspan.encoders.vision_text import encoder as vision_text
from vidspan.library.indexing.parallel import map_videos
from vidspan.library.store.feature_store import FeatureStore, default_home
from vidspan.library.store.video_folder import VideoFolder
from vidspan.streams.audio.stream import AudioStream, with_audio
from vidspan.streams.frames.stream import FrameStream, unpack_frames
from vidspan.streams.regions.stream import RegionStream, with_regions
from vidspan.streams.registry import streams_for
from vidspan.streams.spec import IndexOptions, StreamData

_BATCH_SIZE = 256


class Extracted(NamedTuple):
    frames: StreamData
    regions: StreamData
    audio: StreamData | None = None


class Extractor:
    def __init__(
        self, encoders: Encoders, quality: Quality | None = None, progress: Progress = SILENT
    ) -> None:
        self.encoders, self.progress, self.store = encoders, progress, FeatureStore(default_home())
        self.options = options = IndexOptions(encoders, quality)
        self.streams = streams_for(options, "seen")

    def queries(self, sentences: Sequence[str]) -> list[QueryFeatures]:
        encoder = vision_text.load_encoder(self.encoders.image)
        encoder.prepare(self.progress)
        firsts = self.progress.each("Encoding queries", range(0, len(sentences), _BATCH_SIZE))
        batches = (sentences[first : first + _BATCH_SIZE] for first in firsts)
        return list(chain.from_iterable(map(encoder.encode_queries, batches)))

    def video(self, path: Path) -> VideoFeatures:
        (features,) = self.videos([path])
        return features

    def videos(self, paths: Sequence[Path]) -> Generator[VideoFeatures]:
        with closing(self.load(paths)) as results:
            for result in results:
                if isinstance(result, VideoError):
                    raise result
                frames = with_regions(unpack_frames(result.frames), result.regions.arrays)
                yield with_audio(frames, result.audio)

    def load(self, paths: Sequence[Path]) -> Generator[Extracted | VideoError]:
        """Yields each video's streams, or the error that makes it unusable."""
        with closing(map_videos(self._load, paths, self.progress)) as results:
            for _ in self.progress.each("Videos", paths):
                yield next(results)

    def _load(self, path: Path, progress: Progress) -> Extracted:
        video = VideoFolder(self.store, path, progress)
        video.expect(self.streams)
        loaded = {type(stream): video.load(stream) for stream in self.streams}
        frames, regions = loaded[FrameStream], loaded[RegionStream]
        assert frames
        assert regions
        if frames.damage:
            warn(damage_warning(path, frames.damage))
        return Extracted(frames, regions, loaded.get(AudioStream))


def damage_warning(video: object, damage: str) -> str:
    return f"{video}: {damage}. Only what could be decoded is searched."
