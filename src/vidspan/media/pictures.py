"""Turning a decoded frame into the small RGB picture that a viewer would recognise."""

import threading
from collections import defaultdict
from dataclasses import dataclass

import av
import numpy as np
from av.video.frame import VideoFrame
from av.video.reformatter import ColorPrimaries, ColorTrc, VideoReformatter
from numpy.typing import NDArray

from vidspan.core.errors import UnusableVideoError, reason
from vidspan.media.container import OpenVideo

Pixels = NDArray[np.uint8]

_HDR_TRANSFERS = (ColorTrc.SMPTE2084, ColorTrc.ARIB_STD_B67)
_MOST_STRETCH = 8  # of a picture's long side before cropping; bounds the work on a sliver

# A tone mapper takes seconds to build its tables, so all videos share them.
_tone_mappers: dict[tuple[int, int, int], VideoReformatter] = defaultdict(VideoReformatter)
_tone_mapping = threading.Lock()


@dataclass(frozen=True)
class Framing:
    width: int
    height: int
    crop: bool = False  # keep proportions and cut off the sides, instead of squashing


@dataclass(frozen=True)
class Orientation:
    """What to do to stored pixels, in this order, to stand them upright."""

    transpose: bool = False
    mirror: bool = False
    flip: bool = False

    @classmethod
    def of(cls, frame: VideoFrame) -> "Orientation":
        side_data = frame.side_data.get("DISPLAYMATRIX")
        if side_data is None:
            return cls()
        # The matrix shows stored (x, y) at (a x + c y, b x + d y). The angle alone omits mirroring.
        a, b, _, c, d = np.frombuffer(bytes(side_data), np.int32)[:5].tolist()
        if abs(b) > abs(a):
            return cls(transpose=True, mirror=c < 0, flip=b < 0)
        return cls(mirror=a < 0, flip=d < 0)

    def apply(self, pixels: Pixels) -> Pixels:
        if self.transpose:
            pixels = pixels.transpose(1, 0, 2)
        return pixels[:: -1 if self.flip else 1, :: -1 if self.mirror else 1]


class Renderer:
    """Renders the frames of one video."""

    def __init__(self, video: OpenVideo) -> None:
        self._path = video.path
        self._pixel_aspect = float(video.stream.sample_aspect_ratio or 1)
        self._orientation: Orientation | None = None
        # A scaler keeps its filter tables for as long as it is given the same job.
        self._scalers: dict[Framing, VideoReformatter] = defaultdict(VideoReformatter)

    def render(self, frame: VideoFrame, framing: Framing) -> Pixels:
        if self._orientation is None:
            self._orientation = Orientation.of(frame)
        transposed = self._orientation.transpose
        width, height = framing.width, framing.height
        if framing.crop:
            aspect = frame.width * self._pixel_aspect / frame.height
            aspect = 1 / aspect if transposed else aspect
            width = int(np.clip(framing.height * aspect, width, width * _MOST_STRETCH))
            height = int(np.clip(framing.width / aspect, height, height * _MOST_STRETCH))
        stored_size = (height, width) if transposed else (width, height)
        pixels = self._orientation.apply(self._scale(frame, self._scalers[framing], *stored_size))
        top, left = (height - framing.height) // 2, (width - framing.width) // 2
        return np.ascontiguousarray(pixels[top : top + framing.height, left : left + framing.width])

    def _scale(
        self, frame: VideoFrame, scaler: VideoReformatter, width: int, height: int
    ) -> Pixels:
        # Interlaced fields are scaled apart and woven again, so every second row is one field.
        fields = 2 if frame.interlaced_frame else 1
        try:
            if is_hdr(frame):
                # Scaled first: tone mapping a whole 4K frame takes longer than decoding it.
                small = scaler.reformat(frame, width, height * fields, "yuv444p16le", threads=1)
                scaled = tone_mapped(small)
            else:
                scaled = scaler.reformat(frame, width, height * fields, "rgb24", threads=1)
        except av.FFmpegError as error:
            raise UnusableVideoError(
                f"{self._path}: its {frame.format.name} frames cannot be turned into RGB "
                f"({reason(error)}). Convert it to H.264."
            ) from error
        return np.asarray(scaled.to_ndarray()[::fields], dtype=np.uint8)


def is_hdr(frame: VideoFrame) -> bool:
    return frame.color_trc in _HDR_TRANSFERS


def tone_mapped(frame: VideoFrame) -> VideoFrame:
    with _tone_mapping:
        return _tone_mappers[frame.width, frame.height, frame.color_trc].reformat(
            frame,
            format="rgb24",
            dst_color_trc=ColorTrc.BT709,
            dst_color_primaries=ColorPrimaries.BT709,
            threads=1,
        )
