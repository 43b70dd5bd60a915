"""Converting frames to one output format: upright, progressive, 8-bit and of one size."""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from itertools import groupby
from typing import Self

import av
from av.video.frame import VideoFrame

from vidspan.media import colour
from vidspan.media.frames import Frame
from vidspan.media.images import is_hdr, tone_mapped


@dataclass(frozen=True)
class Canvas:
    width: int
    height: int
    matrix: int
    primaries: int
    transfer: int

    @classmethod
    def like(cls, frame: Frame, max_short_side: int | None) -> Self:
        decoded, short_side = frame.decoded, min(frame.size)
        scale = min((max_short_side or short_side) / short_side, 1)
        width, height = (_even(round(side) * scale) for side in frame.size)
        if is_hdr(decoded):
            return cls(width, height, colour.BT709, colour.BT709, colour.BT709)
        tags = map(colour.unless_reserved, (decoded.color_primaries, decoded.color_trc))
        return cls(width, height, colour.matrix_of(decoded), *tags)


def fit_frames(frames: Iterable[Frame], canvas: Canvas) -> Iterator[VideoFrame]:
    """Scales frames to the canvas, keeping timestamps. Other aspect ratios get black bars."""
    for _, group in groupby(frames, _format_of):
        graph = None
        for frame in group:
            sdr = tone_mapped(frame.decoded) if is_hdr(frame.decoded) else frame.decoded
            graph = graph or _graph(sdr, frame, canvas)
            yield from _filter(graph, sdr)
        if graph:
            yield from _filter(graph, None)  # flushes


def _format_of(frame: Frame) -> tuple[object, ...]:
    decoded = frame.decoded
    return decoded.width, frame.size, decoded.format.name, decoded.colorspace, decoded.color_range


def _filter(graph: av.filter.Graph, frame: VideoFrame | None) -> Iterator[VideoFrame]:
    graph.vpush(frame)
    with suppress(av.BlockingIOError, av.EOFError):
        while True:
            yield graph.vpull()


def _graph(frame: VideoFrame, shown: Frame, canvas: Canvas) -> av.filter.Graph:
    orientation, (width, height) = shown.orientation, shown.size
    scale = min(canvas.width / width, canvas.height / height)
    # A bar that would be two pixels thin is filled instead.
    width, height = (
        full if full - scale * side <= 2 else _even(scale * side + 1)
        for side, full in ((width, canvas.width), (height, canvas.height))
    )
    source_matrix = colour.MATRICES[colour.matrix_of(frame)]
    target_matrix = colour.MATRICES[canvas.matrix]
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


def _even(length: float) -> int:
    return max(int(length + 1e-6) // 2 * 2, 2)
