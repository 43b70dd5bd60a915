"""Converting frames to one output format: upright, progressive, 8-bit and of one size."""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from itertools import groupby
from typing import Self

import av
from av.video.frame import VideoFrame

from vidspan.media.images import Orientation, is_hdr, tone_mapped
from vidspan.media.metadata import VideoMetadata

# FFmpeg's numbers for colour matrices, and its scaler's names for them.
_BT709, _BT601 = 1, 6
_MATRICES = {_BT709: "bt709", 5: "bt601", _BT601: "bt601", 7: "smpte240m", 9: "bt2020"}
_MAX_SD_ROWS = 576


@dataclass(frozen=True)
class Canvas:
    width: int
    height: int
    matrix: int

    @classmethod
    def like(cls, metadata: VideoMetadata, frame: VideoFrame, max_short_side: int | None) -> Self:
        short_side = min(metadata.width, metadata.height)
        scale = min((max_short_side or short_side) / short_side, 1)
        matrix = _BT709 if is_hdr(frame) else _matrix_of(frame)
        return cls(_even(metadata.width * scale), _even(metadata.height * scale), matrix)


def fit_frames(
    frames: Iterable[VideoFrame], metadata: VideoMetadata, canvas: Canvas
) -> Iterator[VideoFrame]:
    """Scales frames to the canvas, keeping timestamps. Other aspect ratios get black bars."""
    orientation = None
    for _, group in groupby(frames, lambda frame: (frame.width, frame.height, frame.format.name)):
        graph = None
        for frame in group:
            orientation = orientation or Orientation.of(frame)
            sdr = tone_mapped(frame) if is_hdr(frame) else frame
            graph = graph or _graph(sdr, orientation, metadata, canvas)
            yield from _filter(graph, sdr)
        if graph:
            yield from _filter(graph, None)  # flushes


def _filter(graph: av.filter.Graph, frame: VideoFrame | None) -> Iterator[VideoFrame]:
    graph.vpush(frame)
    with suppress(av.BlockingIOError, av.EOFError):
        while True:
            yield graph.vpull()


def _graph(
    frame: VideoFrame, orientation: Orientation, metadata: VideoMetadata, canvas: Canvas
) -> av.filter.Graph:
    scale = min(canvas.width / metadata.width, canvas.height / metadata.height)
    width = min(_even(scale * metadata.width + 2), canvas.width)  # + 2 avoids a thin black bar
    height = min(_even(scale * metadata.height + 2), canvas.height)
    source_matrix, target_matrix = _MATRICES[_matrix_of(frame)], _MATRICES[canvas.matrix]
    matrices = f"in_color_matrix={source_matrix}:out_color_matrix={target_matrix}"
    steps = [
        ("bwdif", "mode=send_frame:deint=interlaced", frame.interlaced_frame),
        ("transpose", "cclock_flip", orientation.transpose),
        ("hflip", None, orientation.mirror),
        ("vflip", None, orientation.flip),
        ("scale", f"{width}:{height}:{matrices}:out_range=tv", True),
        ("format", "yuv420p", True),
        ("pad", f"{canvas.width}:{canvas.height}:-1:-1", True),
        ("setsar", "1", True),
        ("buffersink", None, True),
    ]
    graph = av.filter.Graph()
    source = graph.add(
        "buffer",
        f"video_size={frame.width}x{frame.height}:pix_fmt={frame.format.name}:pixel_aspect=1:"
        f"time_base={frame.time_base}:colorspace={frame.colorspace}:range={frame.color_range}",
    )
    filters = (graph.add(name, settings) for name, settings, is_needed in steps if is_needed)
    graph.link_nodes(source, *filters).configure()
    return graph


def _matrix_of(frame: VideoFrame) -> int:
    """The frame's colour matrix. If it is untagged, it is guessed from the size, as players do."""
    if frame.colorspace in _MATRICES:
        return frame.colorspace
    return _BT709 if min(frame.width, frame.height) > _MAX_SD_ROWS else _BT601


def _even(length: float) -> int:
    return max(int(length + 1e-6) // 2 * 2, 2)
