"""Reads a grounder's inputs from the store. Their videos do not join the library."""

from collections.abc import Generator, Sequence
from contextlib import closing
from itertools import chain
from pathlib import Path

from vidspan.core.errors import ModelUnavailableError, VideoError, warn
from vidspan.core.features import QueryFeatures, VideoFeatures
from vidspan.core.progress import SILENT, Progress
from vidspan.core.quality import Quality
from vidspan.encoders.model_ref import Encoders
from vidspan.encoders.vision_text import encoder as vision_text
from vidspan.library.indexing.jobs import Job, JobResult
from vidspan.library.indexing.running import run_jobs
from vidspan.library.store.feature_store import FeatureStore, default_home
from vidspan.streams.audio.stream import AudioStream, with_audio
from vidspan.streams.frames.stream import FrameStream, unpack_frames
from vidspan.streams.regions.stored import with_regions
from vidspan.streams.regions.stream import RegionStream
from vidspan.streams.registry import streams_for
from vidspan.streams.spec import IndexOptions, StreamData, StreamSpec

_BATCH_SIZE = 256

Streams = dict[str, StreamData]  # of one video, by kind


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
            for _, streams in results:
                if isinstance(streams, VideoError):
                    raise streams
                frames = unpack_frames(streams[FrameStream.kind])
                frames = with_regions(frames, streams[RegionStream.kind].arrays)
                yield with_audio(frames, streams.get(AudioStream.kind))

    def load(
        self, paths: Sequence[Path], ray: str | None = None, streams: Sequence[StreamSpec] = ()
    ) -> Generator[tuple[Path, Streams | VideoError]]:
        """Yields each video's streams, or the error that makes it unusable, as `run_jobs` does.

        By default they are those that a grounder reads.
        """
        jobs = [Job(path, streams or self.streams, reads_tags=False) for path in paths]
        with closing(run_jobs(self.store, jobs, self.progress, ray)) as outcomes:
            for _ in self.progress.each("Videos", jobs):
                job, result = next(outcomes)
                if isinstance(result, VideoError):
                    yield job.video, result
                else:
                    yield job.video, self._read(job.video, result)

    def _read(self, path: Path, result: JobResult) -> Streams:
        for problem in result.deferred.values():
            raise ModelUnavailableError(problem)
        content = result.content
        streams = {kind: self.store.read(content, name) for kind, name in result.names.items()}
        if damage := streams[FrameStream.kind].damage:
            warn(damage_warning(path, damage))
        return streams


def damage_warning(video: object, damage: str) -> str:
    return f"{video}: {damage}. Only what could be decoded is searched."
