"""Film strips: frames side by side."""

from pathlib import Path

import numpy as np

from vidspan.media.frames import FrameReader
from vidspan.media.images import ImageSpec, Pixels
from vidspan.media.metadata import VideoMetadata


def image_spec_for(metadata: VideoMetadata, height: int) -> ImageSpec:
    aspect = float(np.clip(metadata.width / metadata.height, 0.4, 3))
    return ImageSpec(round(height * aspect), height, crop=True)


def film_strip(
    video: Path, span: tuple[float, float], count: int, spec: ImageSpec, duration: float | None
) -> Pixels:
    """Joins the middle frames of `count` equal parts of the span; black past the video's end."""
    times = np.linspace(*span, 2 * count + 1)[1::2].tolist()
    black = np.zeros((spec.height, spec.width, 3), np.uint8)
    frames = FrameReader(video).frames_at(times, duration)
    return np.hstack([frame.image(spec) if frame else black for frame in frames])
