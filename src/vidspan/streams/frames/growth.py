"""Turns the features of a file that has grown since into a checkpoint, to encode only the rest."""

from itertools import pairwise
from pathlib import Path

import numpy as np

from vidspan.core.features import FrameChange, VideoFeatures
from vidspan.media.frames import FrameReader, damage_before
from vidspan.media.images import Pixels
from vidspan.streams.frames.change import THUMBNAIL, cell_differences
from vidspan.streams.frames.encoding import PartialFeatures
from vidspan.streams.frames.sampling import HISTORY, Sampler


def checkpoint_at(until: float, features: VideoFeatures, path: Path) -> PartialFeatures | None:
    """Keeps the clips up to about `until`. Returns None if there are none so early."""
    reader = FrameReader(path)
    start = reader.frame_to_start_at(until)
    if start is None or not (count := int(np.searchsorted(features.times, start.time, "right"))):
        return None
    times = features.times[:count]
    # The sampler judges a change by the motion of the seconds before it.
    before = np.maximum(start.time - np.arange(HISTORY + 1.0)[::-1], 0).tolist()
    *looked, encoded = _thumbnails(reader, before) + _thumbnails(reader, [times[-1]])
    if len(looked) < len(before):  # damage can hide a frame from a seek
        return None
    change, is_kept = features.change, features.change.times <= start.time
    kept = VideoFeatures(
        embeddings=features.embeddings[:count],
        times=times,
        edges=np.append(features.edges[:count], start.time),
        change=FrameChange(change.times[is_kept], change.whole[is_kept], change.local[is_kept]),
        damage=damage_before(start.time, features.damage),
    )
    sampler = Sampler(
        looked=looked[-1],
        looked_at=start.time,
        encoded=encoded,
        encoded_at=float(times[-1]),
        motion=np.array([cell_differences(*pair) for pair in pairwise(looked)]),
    )
    return PartialFeatures(kept, new_since=times, position=start.time, sampler=sampler)


def _thumbnails(reader: FrameReader, times: list[float]) -> list[Pixels]:
    frames = reader.frames_at(times, reader.seekable_duration)
    return [frame.image(THUMBNAIL) for frame in frames if frame]
