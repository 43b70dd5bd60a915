"""The input for one row of a stream: a frame, a region of it, or a few frames."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from vidspan.core.spans import Floats
from vidspan.encoders.vision_text.encoder import VisionTextEncoder
from vidspan.media.frames import Frame
from vidspan.media.images import WHOLE_FRAME, ImageSpec, Pixels, Region


class Sample(NamedTuple):
    frames: Sequence[Frame]
    region: Region = WHOLE_FRAME

    def render(self, spec: ImageSpec) -> list[Pixels]:
        return [frame.image(spec, self.region) for frame in self.frames]


def embed(encoder: VisionTextEncoder, images: Sequence[Pixels]) -> Callable[[], Floats]:
    """Queues a sample's images, and returns a function that waits for their mean embedding."""
    futures = [encoder.images().submit(image) for image in images]
    return lambda: np.mean([future.result() for future in futures], axis=0)
