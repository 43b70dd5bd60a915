"""A draft of a long video's features: a few key frames, to search until the rest is encoded."""

from pathlib import Path

import numpy as np

from vidspan.core.features import VideoFeatures, l2_normalise
from vidspan.core.progress import Report
from vidspan.encoders.vision_text.encoder import VisionTextEncoder
from vidspan.media.frames import FrameReader
from vidspan.streams.frames.change import THUMBNAIL
from vidspan.streams.frames.sampling import FEW_CELLS, changed_cells
from vidspan.streams.samples import Sample, embed

SECONDS_PER_FRAME = 45.0  # a sixteenth of the frames that `balanced` takes of edited video


def draft_video(
    path: Path, encoder: VisionTextEncoder, duration: float, report: Report
) -> VideoFeatures | None:
    """Returns None for a video that can only be read from its start."""
    targets = np.arange(SECONDS_PER_FRAME / 2, duration, SECONDS_PER_FRAME).tolist()
    times, starts, pending, last, seen_at = [], [], [], None, 0.0
    for frame in FrameReader(path).key_frames(targets, duration):
        thumbnail = frame.image(THUMBNAIL)
        if frame.time < duration and (last is None or changed_cells(last, thumbnail) > FEW_CELLS):
            pending.append(embed(encoder, Sample([frame]).render(encoder.image_spec)))
            times.append(frame.time)
            starts.append((seen_at + frame.time) / 2)
            last = thumbnail
        report(seen_at := frame.time)
    if not times:
        return None
    embeddings = l2_normalise(np.array([wait() for wait in pending]))
    return VideoFeatures(embeddings, np.array(times), np.r_[0.0, starts[1:], duration])


def refined(draft: VideoFeatures, beginning: VideoFeatures) -> VideoFeatures:
    """Replaces the draft's beginning with what has been encoded in full."""
    if (first := np.searchsorted(draft.edges, beginning.duration, "right")) == len(draft.edges):
        return beginning
    # The clip that the beginning ends in keeps the draft's frame, and is cut short.
    return VideoFeatures(
        np.vstack([beginning.embeddings, draft.embeddings[first - 1 :]]),
        np.append(beginning.times, draft.times[first - 1 :].clip(min=beginning.duration)),
        np.append(beginning.edges, draft.edges[first:]),
        beginning.change,
    )
