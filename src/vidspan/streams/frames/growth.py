"""Turns the features of a file that has grown since into a checkpoint, to encode only the rest."""

from pathlib import Path

import numpy as np

from vidspan.core.features import FrameChange, VideoFeatures
from vidspan.media.frames import FrameReader, damage_before
from vidspan.streams.frames.change import THUMBNAIL
from vidspan.streams.frames.encoding import PartialFeatures
from vidspan.streams.frames.sampling import Sampler


def checkpoint_at(until: float, features: VideoFeatures, path: Path) -> PartialFeatures | None:
    """Keeps the clips up to about `until`. Returns None if there are none so early."""
    reader = FrameReader(path)
    start = reader.frame_to_start_at(until)
    if start is None or not (count := int(np.searchsorted(features.times, start.time, "right"))):
        return None
    times = features.times[:count]
    (encoded,) = reader.frames_at([times[-1]], reader.seekable_duration)
    if encoded is None:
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
        looked=start.image(THUMBNAIL),
        looked_at=start.time,
        encoded=encoded.image(THUMBNAIL),
        encoded_at=float(times[-1]),
    )
    return PartialFeatures(kept, new_since=times, position=start.time, sampler=sampler)
