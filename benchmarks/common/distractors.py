"""Generates a large library from a few real reels' features. None of it is real video.

Each scene blends two real clips: their departures from the mean embedding are added with weights
whose squares sum to 1. So scenes vary as much as real ones do, and hardly any two are the same.
A single black frame stands in for each video file, and is indexed as if it had been encoded before.
"""

import hashlib
import math
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from vidspan.core.features import VideoFeatures, l2_normalise
from vidspan.datasets.example import Example
from vidspan.encoders.model_ref import Encoders
from vidspan.library.store import stream_file
from vidspan.library.store.feature_store import FeatureStore
from vidspan.streams.frames.stream import FrameStream, pack_frames
from vidspan.streams.joining import joined
from vidspan.streams.regions.stored import pack_regions
from vidspan.streams.regions.stream import RegionStream
from vidspan.streams.spec import IndexOptions, StreamData

_LENGTHS = (60, 3600)  # seconds; each video's is log-uniform between them
_PACES = (2 / 3, 3 / 2)  # so that two scenes from one clip do not move alike
_ANGLES = (math.pi / 6, math.pi / 3)


def clips_of(labelled: Sequence[tuple[Example, VideoFeatures]]) -> list[VideoFeatures]:
    spans = {(video, *example.windows[0]) for example, video in labelled}
    order = sorted(
        spans, key=lambda span: (span[0].duration, float(span[0].embeddings.sum()), span[1])
    )
    bounds = ((video, *np.searchsorted(video.times, span)) for video, *span in order)
    return [video.part(first, stop) for video, first, stop in bounds if first < stop]


def videos(
    clips: Sequence[VideoFeatures], hours: float, lengths: tuple[float, float] = _LENGTHS
) -> Iterator[VideoFeatures]:
    """Yields the same videos each time, so that a smaller library is a prefix of a larger."""
    generator, left = np.random.default_rng(0), hours * 3600
    mean = np.concatenate([clip.embeddings for clip in clips]).mean(axis=0)
    while left > 0:
        scenes, seconds = [], math.exp(generator.uniform(*np.log(lengths)))
        while seconds > 0:
            one, other = (clips[n] for n in generator.choice(len(clips), 2, replace=False))
            rows = np.linspace(0, len(other.times) - 1, len(one.times)).round().astype(int)
            angle = generator.uniform(*_ANGLES)
            blend = math.cos(angle) * (one.embeddings - mean)
            blend += math.sin(angle) * (other.embeddings[rows] - mean)
            pace = math.exp(generator.uniform(*np.log(_PACES)))
            change = replace(one.change, times=pace * one.change.times)
            scenes.append(
                VideoFeatures(
                    l2_normalise(mean + blend), pace * one.times, pace * one.edges, change
                )
            )
            seconds -= scenes[-1].duration
        yield (video := joined(scenes))
        left -= video.duration


def plant(features: VideoFeatures, stand_in: Path, home: Path) -> None:
    """Stores features as those of a new file."""
    stand_in.parent.mkdir(parents=True, exist_ok=True)
    header = f"YUV4MPEG2 W2 H2 F1:1 C420 X{stand_in.name}\nFRAME\n"
    stand_in.write_bytes(content := header.encode() + bytes(6))
    options, regions = IndexOptions(Encoders.named()), features.regions
    frames, crops = FrameStream(options), RegionStream(options)
    streams = {
        frames: pack_frames(features, frames.version),
        crops: StreamData(pack_regions(regions), crops.version),
    }
    for stream, data in streams.items():
        file = FeatureStore(home).file_of(hashlib.sha256(content).hexdigest(), stream.file_name)
        stream_file.write(file, data)
