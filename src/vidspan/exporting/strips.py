"""Frames side by side, as on a strip of film."""

import io
from collections.abc import Iterable
from pathlib import Path

import numpy as np
from PIL import Image

from vidspan.media.facts import Facts
from vidspan.media.frames import FrameReader
from vidspan.media.pictures import Framing, Pixels


def framing_for(facts: Facts, height: int) -> Framing:
    return Framing(round(height * float(np.clip(facts.width / facts.height, 0.4, 3))), height, True)


def film_strip(
    video: Path, span: tuple[float, float], count: int, framing: Framing, duration: float | None
) -> Pixels:
    """Each frame is from the middle of its share of the span. Beyond the video they are black."""
    times = np.linspace(*span, 2 * count + 1)[1::2].tolist()
    return np.hstack(list(_frames_at(video, times, framing, duration)))


def as_jpeg(pixels: Pixels) -> bytes:
    Image.fromarray(pixels).save(file := io.BytesIO(), "JPEG", quality=85)
    return file.getvalue()


def _frames_at(
    video: Path, times: list[float], framing: Framing, duration: float | None
) -> Iterable[Pixels]:
    black = np.zeros((framing.height, framing.width, 3), np.uint8)
    for frame in FrameReader(video).shown_at(times, duration):
        yield black if frame is None else frame.picture(framing)
