"""The region stream and its stored form, which `docs/internals/store.md` describes."""

from collections import deque
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing
from dataclasses import replace

import numpy as np

from vidspan.core.features import FeatureSpec, VideoFeatures, l2_normalise
from vidspan.core.prefetch import prefetch
from vidspan.core.quality import Quality
from vidspan.core.regions import Regions
from vidspan.core.spans import Floats, as_spans
from vidspan.encoders.vision_text import encoder as vision_text
from vidspan.media.frames import FrameReader
from vidspan.media.images import ImageSpec, Pixels
from vidspan.streams.checkpoints import checkpoints, resumed
from vidspan.streams.frames.sampling import frame_skipping
from vidspan.streams.frames.scanning import with_thumbnails
from vidspan.streams.regions import growth
from vidspan.streams.regions.detector import ForegroundDetector
from vidspan.streams.regions.tracking import Crop, choose_crops, padded
from vidspan.streams.sampled import SampledStream
from vidspan.streams.samples import Sample, embed
from vidspan.streams.spec import Arrays, Rows, StreamData, VideoInput

_RULES_VERSION = 1  # increment it when the choice of crops changes
# Seconds between a track's crops.
_INTERVALS = {Quality.FAST: 3.0, Quality.BALANCED: 1.0, Quality.FINE: 1.0, Quality.BEST: 0.5}
_PREFETCH_CROPS = 8


class RegionStream(SampledStream):
    kind = "regions"

    @property
    def version(self) -> FeatureSpec:
        sampling = f"{self.kind}-{self.quality}-{_RULES_VERSION}"
        return FeatureSpec(self.encoder.name, self.encoder.revision, sampling)

    def watcher(self) -> ForegroundDetector:
        return ForegroundDetector()

    def encode(self, video: VideoInput) -> StreamData:
        beginning = video.beginning(self)
        cut = growth.cut_time(beginning) if beginning else 0.0  # crops before it are kept
        detector = video.watchers.get(self.kind)
        if not (isinstance(detector, ForegroundDetector) and detector.is_finished):
            detector = self._detect(video, start=cut - growth.LEAD_SECONDS)
        crops = choose_crops(detector.detections, _INTERVALS[self.quality])
        crops = [crop._replace(start=max(crop.start, cut)) for crop in crops if crop.time >= cut]
        arrays: Arrays = {
            "shots": as_spans(detector.shots),
            "spans": as_spans([(crop.start, crop.end) for crop in crops]),
            "times": np.array([crop.time for crop in crops], np.float64),
            "boxes": np.reshape([crop.box for crop in crops], (-1, 4)).astype(np.float32),
            "tracks": np.array([crop.track for crop in crops], np.int64),
            "embeddings": self._embed(video, crops) if crops else np.zeros((0, 0), np.float16),
        }
        if beginning and cut:
            arrays = growth.joined(beginning.data.arrays, arrays, cut)
        return StreamData(arrays, self.version)

    def rows(self, data: StreamData) -> Rows:
        return Rows(l2_normalise(data.arrays["embeddings"]), np.arange(len(data.arrays["times"])))

    def _detect(self, video: VideoInput, start: float) -> ForegroundDetector:
        """Decodes the video for this stream alone, as its frames were stored earlier."""
        first = FrameReader(video.path).frame_to_start_at(start) if start > 0 else None
        reader = FrameReader(video.path, first.time if first else 0, frame_skipping(self.quality))
        detector = self.watcher()
        with (
            video.progress.task(f"Scanning {video.path.name}", video.duration) as report,
            closing(prefetch(iter(reader), _PREFETCH_CROPS)) as frames,
        ):
            for frame, _ in with_thumbnails(frames, reader, [detector]):
                report(frame.time)
        return detector

    def _embed(self, video: VideoInput, crops: list[Crop]) -> Floats:
        encoder = vision_text.load_encoder(self.encoder)
        encoder.prepare(video.progress)
        done = list(resumed(self, video).get("embeddings", ()))
        pending = deque[Callable[[], Floats]]()

        def collect() -> Floats:
            while pending:  # one by one, as an interruption calls this again
                done.append(l2_normalise(pending[0]()).astype(np.float16))
                pending.popleft()
            return np.array(done)

        rest = crops[len(done) :]
        with (
            video.progress.task(f"Encoding regions of {video.path.name}", len(crops)) as report,
            closing(prefetch(_render(video, rest, encoder.image_spec), _PREFETCH_CROPS)) as samples,
            checkpoints(self, video, lambda: {"embeddings": collect()}) as step,
        ):
            for images in samples:
                pending.append(embed(encoder, images))
                report(len(done) + len(pending))
                step()
            return collect()


def _render(video: VideoInput, crops: Sequence[Crop], spec: ImageSpec) -> Iterator[list[Pixels]]:
    frames = FrameReader(video.path).frames_at([crop.time for crop in crops], video.duration)
    blank = [
        np.zeros((spec.height, spec.width, 3), np.uint8)
    ]  # damage can hide a frame from a seek
    for crop, frame in zip(crops, frames, strict=True):
        yield Sample([frame], padded(crop.box, frame.aspect)).render(spec) if frame else blank


def with_regions(video: VideoFeatures, arrays: Arrays | None) -> VideoFeatures:
    if not arrays:
        return video
    crops = arrays["spans"], arrays["boxes"], arrays["tracks"], l2_normalise(arrays["embeddings"])
    return replace(video, regions=Regions(arrays["shots"], *crops))
