"""Which colour matrix a frame is read with. The numbers are those of ITU-T H.273."""

from av.video.frame import VideoFrame

BT709, _BT601, _BT2020, UNSPECIFIED = 1, 6, 9, 2
# Those that FFmpeg's scaler can convert, with its names for them.
MATRICES = {BT709: "bt709", 4: "fcc", 5: "bt601", _BT601: "bt601", 7: "smpte240m"}
MATRICES |= {_BT2020: "bt2020"}
_NEAREST = {10: _BT2020, 14: _BT2020}  # constant luminance, and ICtCp
_MAX_SD_ROWS = 576


def matrix_of(frame: VideoFrame) -> int:
    """The frame's colour matrix. If it has no usable one, it is guessed by size, as players do."""
    if (matrix := _NEAREST.get(frame.colorspace, frame.colorspace)) in MATRICES:
        return matrix
    return BT709 if min(frame.width, frame.height) > _MAX_SD_ROWS else _BT601


def with_matrix(frame: VideoFrame) -> VideoFrame:
    """Tags a decoded frame, so that searching, previews and clips all read the same colours."""
    if not (frame.format.is_rgb or frame.format.has_palette):
        frame.colorspace = matrix_of(frame)
    return frame


def unless_reserved(tag: int) -> int:
    """Takes a number for primaries or for a transfer function."""
    return UNSPECIFIED if tag in (0, 3) else tag
