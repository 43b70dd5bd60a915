"""A video file to its features, in a way that can stop and go on later."""

import time
from collections.abc import Callable
from concurrent.futures import Future
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from vidspan.core.features import PictureChange, VideoFeatures, unit_length
from vidspan.core.progress import Report
from vidspan.core.quality import Quality
from vidspan.core.spans import Floats
from vidspan.encoders.encoder import Encoder
from vidspan.encoders.sampling import Sampler, clip_edges, skimming
from vidspan.encoders.scanning import Stretch, scan
from vidspan.media.frames import FrameReader

SECONDS_BETWEEN_SAVES = 20.0


@dataclass(frozen=True)
class Unfinished:
    """The work so far. Going on from it gives the same features as never having stopped."""

    features: VideoFeatures
    new_since: Floats  # (clips,): `Sampler.new_since` of each
    position: float  # the time of the last frame that was looked at
    sampler: Sampler


def encode_video(
    path: Path,
    encoder: Encoder,
    quality: Quality,
    *,
    resume: Unfinished | None = None,
    save: Callable[[Unfinished], None] = lambda unfinished: None,
    report: Report = lambda seconds: None,
) -> VideoFeatures:
    """`save` is called every so often, and on Ctrl-C."""
    reader = FrameReader(path, resume.position if resume else 0.0, skimming(quality))
    stretches = scan(reader, encoder.framing, quality, resume.sampler if resume else None)
    with closing(stretches):
        work = _Work(encoder, reader, resume)
        saved_at = time.monotonic()
        try:
            for stretch in stretches:
                work.add(stretch)
                report(stretch.time)
                if time.monotonic() - saved_at >= SECONDS_BETWEEN_SAVES:
                    work.offer(save)
                    saved_at = time.monotonic()
            return work.features(reader.duration)
        except KeyboardInterrupt:
            work.offer(save)
            raise


class _Work:
    """Gathers stretches, and the embeddings that are being made of their pictures."""

    def __init__(self, encoder: Encoder, reader: FrameReader, resume: Unfinished | None) -> None:
        self._encoder, self._reader = encoder, reader
        self._start: float | None = None
        self._damage = ""
        self._times: list[tuple[float, float]] = []  # of each picture, and its `new_since`
        self._embeddings: list[Floats | Future[Floats]] = []
        self._change: list[Floats] = []
        # Ctrl-C can land between any two lines of add(); this says what was added whole.
        self._latest: tuple[Stretch, int, int] | None = None
        if resume:
            features, change = resume.features, resume.features.change
            self._start, self._damage = float(features.edges[0]), features.damage
            self._times += zip(features.times.tolist(), resume.new_since.tolist(), strict=True)
            self._embeddings += list(features.embeddings)
            self._change.append(np.column_stack([change.times, change.whole, change.local]))

    def add(self, stretch: Stretch) -> None:
        if self._start is None:
            self._start = stretch.start
        if stretch.picture is not None:
            # The tower is loaded only now, so that decoding goes on meanwhile.
            self._embeddings.append(self._encoder.pictures().submit(stretch.picture))
            self._times.append((stretch.time, stretch.sampler.new_since))
        self._change.append(stretch.change)
        self._latest = (stretch, len(self._times), len(self._change))

    def offer(self, save: Callable[[Unfinished], None]) -> None:
        if self._latest is None:
            return
        stretch, pictures, stretches = self._latest
        del self._times[pictures:], self._embeddings[pictures:], self._change[stretches:]
        if pictures:
            features, new_since = self.features(stretch.time), np.array(self._times)[:, 1]
            save(Unfinished(features, new_since, stretch.time, stretch.sampler))

    def features(self, end: float) -> VideoFeatures:
        self._embeddings = [e.result() if isinstance(e, Future) else e for e in self._embeddings]
        (times, new_since), steps = np.array(self._times).T, np.concatenate(self._change)
        change = PictureChange(steps[:, 0], *steps[:, 1:].T.astype(np.float32))
        return VideoFeatures(
            embeddings=unit_length(np.array(self._embeddings)),
            times=times,
            edges=np.r_[self._start or 0.0, clip_edges(times, new_since, change), end],
            change=change,
            damage=self._damage or self._reader.damage,
        )
