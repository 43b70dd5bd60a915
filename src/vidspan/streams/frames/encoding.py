"""Encodes a video's frames, with checkpoints to resume from."""

import time
from collections.abc import Callable, Collection
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from vidspan.core.features import FrameChange, VideoFeatures, l2_normalise
from vidspan.core.progress import Report
from vidspan.core.quality import Quality
from vidspan.core.spans import Floats
from vidspan.encoders.vision_text.encoder import VisionTextEncoder
from vidspan.media.frames import FrameReader
from vidspan.streams.checkpoints import SECONDS_BETWEEN_SAVES
from vidspan.streams.frames.sampling import Sampler, clip_edges, frame_skipping
from vidspan.streams.frames.scanning import Segment, scan
from vidspan.streams.samples import embed
from vidspan.streams.spec import FrameWatcher


@dataclass(frozen=True)
class PartialFeatures:
    """A checkpoint. Resuming from it yields the same features as an uninterrupted run."""

    features: VideoFeatures
    new_since: Floats  # (clips,): `Sampler.new_since` of each
    position: float  # the time of the last frame scanned
    sampler: Sampler


def encode_video(
    path: Path,
    encoder: VisionTextEncoder,
    quality: Quality,
    resume: PartialFeatures | None = None,
    save: Callable[[PartialFeatures], None] = lambda partial: None,
    report: Report = lambda seconds: None,
    watchers: Collection[FrameWatcher] = (),
) -> VideoFeatures:
    """Returns the frame features. `save` gets a checkpoint periodically and on Ctrl-C."""
    reader = FrameReader(path, resume.position if resume else 0.0, frame_skipping(quality))
    sampler, watchers = (resume.sampler, ()) if resume else (None, watchers)
    segments = scan(reader, encoder.image_spec, quality, sampler, watchers)
    with closing(segments):
        builder = _FeatureBuilder(encoder, reader, resume)
        saved_at = time.monotonic()
        try:
            for segment in segments:
                builder.add(segment)
                report(segment.time)
                if time.monotonic() - saved_at >= SECONDS_BETWEEN_SAVES:
                    builder.checkpoint(save)
                    saved_at = time.monotonic()
            return builder.features(reader.duration)
        except KeyboardInterrupt:
            builder.checkpoint(save)
            raise


class _FeatureBuilder:
    """Collects segments and the pending embeddings of their frames."""

    def __init__(
        self, encoder: VisionTextEncoder, reader: FrameReader, resume: PartialFeatures | None
    ) -> None:
        self._encoder, self._reader = encoder, reader
        self._start: float | None = None
        self._damage = ""
        self._edges: Floats = np.zeros(0)  # the inner ones of the resumed clips, which are final
        self._times: list[tuple[float, float]] = []  # of each frame, and its `new_since`
        self._embeddings: list[Floats | Callable[[], Floats]] = []
        self._change: list[Floats] = []
        # Ctrl-C can land between any two lines of add(); this marks the last complete call.
        self._latest: tuple[Segment, int, int] | None = None
        if resume:
            features, change = resume.features, resume.features.change
            self._start, self._damage = float(features.edges[0]), features.damage
            self._edges = features.edges[1:-1]
            self._times += zip(features.times.tolist(), resume.new_since.tolist(), strict=True)
            self._embeddings += list(features.embeddings)
            self._change.append(np.column_stack([change.times, change.whole, change.local]))

    def add(self, segment: Segment) -> None:
        if self._start is None:
            self._start = segment.start
        if segment.images:
            # The image tower loads only now, so that decoding overlaps with loading.
            self._embeddings.append(embed(self._encoder, segment.images))
            self._times.append((segment.time, segment.sampler.new_since))
        self._change.append(segment.change)
        self._latest = (segment, len(self._times), len(self._change))

    def checkpoint(self, save: Callable[[PartialFeatures], None]) -> None:
        if self._latest is None:
            return
        segment, images, segments = self._latest
        del self._times[images:], self._embeddings[images:], self._change[segments:]
        if images:
            features, new_since = self.features(segment.time), np.array(self._times)[:, 1]
            save(PartialFeatures(features, new_since, segment.time, segment.sampler))

    def features(self, end: float) -> VideoFeatures:
        self._embeddings = [e() if callable(e) else e for e in self._embeddings]
        (times, new_since), steps = np.array(self._times).T, np.concatenate(self._change)
        change = FrameChange(steps[:, 0], *steps[:, 1:].T.astype(np.float32))
        edges = clip_edges(times, new_since, change)
        edges[: len(self._edges)] = self._edges
        return VideoFeatures(
            embeddings=l2_normalise(np.array(self._embeddings)),
            times=times,
            edges=np.r_[self._start or 0.0, edges, end],
            change=change,
            damage=self._damage or self._reader.damage,
        )
