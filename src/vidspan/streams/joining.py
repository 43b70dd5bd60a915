"""Splices features of several videos into those of one."""

from collections.abc import Sequence

import numpy as np

from vidspan.core.features import FrameChange, VideoFeatures
from vidspan.core.regions import Regions
from vidspan.streams.regions.joining import continued

_CUT = 0.3  # the frame change at a join


def joined(parts: Sequence[VideoFeatures], *, is_continuous: bool = False) -> VideoFeatures:
    """Concatenates features in time, with a cut at each join unless the footage runs on."""
    step, join_regions = (0.0, continued) if is_continuous else (_CUT, Regions.joined)
    offsets = np.append(0.0, np.cumsum([part.duration for part in parts]))
    placed, join = list(zip(parts, offsets[:-1], strict=True)), np.concatenate
    change = FrameChange(
        join([np.append(0.0, part.change.times) + offset for part, offset in placed])[1:],
        join([np.append(step, part.change.whole) for part in parts])[1:],
        join([np.append(step, part.change.local) for part in parts])[1:],
    )
    audio = [part.audio for part in parts if part.audio is not None]
    return VideoFeatures(
        join([part.embeddings for part in parts]),
        join([part.times + offset for part, offset in placed]),
        np.append(join([part.edges[:-1] + offset for part, offset in placed]), offsets[-1]),
        change,
        audio=join(audio) if audio else None,
        regions=join_regions([part.regions for part in parts], offsets[:-1]),
    )
