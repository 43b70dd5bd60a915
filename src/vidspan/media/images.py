"""Rendering decoded frames as small, upright RGB images."""

import math
import threading
from collections import defaultdict
from dataclasses import dataclass
from typing import NamedTuple

import av
import numpy as np
from av.video.frame import VideoFrame
from av.video.reformatter import ColorPrimaries, ColorTrc, VideoReformatter
from numpy.typing import NDArray

from vidspan.core.errors import UnusableVideoError, reason
from vidspan.media.container import OpenVideo

Pixels = NDArray[np.uint8]

_HDR_TRANSFERS = (ColorTrc.SMPTE2084, ColorTrc.ARIB_STD_B67)
_MAX_OVERSIZE = 8  # of the long side before cropping; bounds the work on very thin frames

# A tone mapper takes seconds to build its tables, so all videos share them.
_tone_mappers: dict[tuple[int, int, int], VideoReformatter] = defaultdict(VideoReformatter)
_tone_map_lock = threading.Lock()


@dataclass(frozen=True)
class ImageSpec:
    width: int
    height: int
    crop: bool = False  # keep the aspect ratio and centre-crop, instead of squashing


class Region(NamedTuple):
    """A part of the upright frame, in fractions of its width and height."""

    left: float
    top: float
    width: float
    height: float


WHOLE_FRAME = Region(0, 0, 1, 1)


@dataclass(frozen=True)
class Orientation:
    """The operations, in this order, that turn stored pixels upright."""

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

    @property
    def rotation(self) -> int:
        """Degrees clockwise, apart from any mirroring."""
        if self.transpose:
            return -90 if self.flip else 90
        return 180 if self.flip else 0

    def apply(self, pixels: Pixels) -> Pixels:
        if self.transpose:
            pixels = pixels.transpose(1, 0, 2)
        return pixels[:: -1 if self.flip else 1, :: -1 if self.mirror else 1]


class Renderer:
    """Renders the frames of one video."""

    def __init__(self, video: OpenVideo) -> None:
        self._path, self._codec = video.path, video.stream.codec_context
        self._stated_aspect = video.stream.sample_aspect_ratio or 1
        self._is_overridden = self._stated_aspect != (self._codec.sample_aspect_ratio or 1)
        self._orientation: Orientation | None = None
        # A scaler keeps its filter tables while its sizes and formats stay the same.
        self._scalers: dict[ImageSpec, VideoReformatter] = defaultdict(VideoReformatter)

    def pixel_aspect(self) -> float:
        """That of the frame last decoded. It may change midway, unless the container states it."""
        current = None if self._is_overridden else self._codec.sample_aspect_ratio
        return float(current or self._stated_aspect)

    def orientation(self, frame: VideoFrame) -> Orientation:
        self._orientation = self._orientation or Orientation.of(frame)
        return self._orientation

    def render(
        self, frame: VideoFrame, spec: ImageSpec, region: Region = WHOLE_FRAME, aspect: float = 1
    ) -> Pixels:
        """`aspect` is that of the whole frame as it is shown. Only a crop depends on it."""
        orientation = self.orientation(frame)
        transposed = orientation.transpose
        width, height = spec.width, spec.height  # of the region, once scaled
        if spec.crop:
            aspect *= region.width / region.height
            width = int(np.clip(spec.height * aspect, width, width * _MAX_OVERSIZE))
            height = int(np.clip(spec.width / aspect, height, height * _MAX_OVERSIZE))
        size = math.ceil(width / region.width), math.ceil(height / region.height)
        scaled = self._scale(frame, spec, *(size[::-1] if transposed else size))
        left = min(int(region.left * size[0]), size[0] - width) + (width - spec.width) // 2
        top = min(int(region.top * size[1]), size[1] - height) + (height - spec.height) // 2
        pixels = orientation.apply(scaled)
        return np.ascontiguousarray(pixels[top : top + spec.height, left : left + spec.width])

    def _scale(self, frame: VideoFrame, spec: ImageSpec, width: int, height: int) -> Pixels:
        # Interlaced fields are scaled separately and rewoven, so every second row is one field.
        scaler, fields = self._scalers[spec], 2 if frame.interlaced_frame else 1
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
    with _tone_map_lock:
        return _tone_mappers[frame.width, frame.height, frame.color_trc].reformat(
            frame,
            format="rgb24",
            dst_color_trc=ColorTrc.BT709,
            dst_color_primaries=ColorPrimaries.BT709,
            threads=1,
        )
