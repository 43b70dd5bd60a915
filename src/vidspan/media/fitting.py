"""Fitting any frames to one plain picture: upright, progressive, 8 bits, of one size."""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from itertools import chain, groupby
from typing import Self

import av
from av.video.frame import VideoFrame

from vidspan.media.facts import Facts
from vidspan.media.pictures import Orientation, is_hdr, tone_mapped

# FFmpeg's numbers for colour matrices, and its scaler's names for them.
_BT709, _BT601 = 1, 6
_MATRICES = {_BT709: "bt709", 5: "bt601", _BT601: "bt601", 7: "smpte240m", 9: "bt2020"}
_MOST_SD_ROWS = 576


@dataclass(frozen=True)
class Canvas:
    width: int
    height: int
    matrix: int

    @classmethod
    def like(cls, facts: Facts, frame: VideoFrame, most_rows: int | None = None) -> Self:
        """`most_rows` limits the shorter side."""
        scale = min((most_rows or facts.height + facts.width) / min(facts.width, facts.height), 1)
        matrix = _BT709 if is_hdr(frame) else _matrix_of(frame)
        return cls(_even(facts.width * scale), _even(facts.height * scale), matrix)


def fitted(frames: Iterable[VideoFrame], facts: Facts, canvas: Canvas) -> Iterator[VideoFrame]:
    """Each keeps its timestamp. A picture of another shape gets black bars."""
    orientation = None
    for _, run in groupby(frames, lambda own: (own.width, own.height, own.format.name)):
        first = next(run)
        orientation, graph = orientation or Orientation.of(first), None
        for frame in chain([first], run):
            plain = tone_mapped(frame) if is_hdr(frame) else frame
            graph = graph or _graph(plain, orientation, facts, canvas)
            graph.vpush(plain)
            yield from _ready(graph)
        if graph:
            graph.vpush(None)
            yield from _ready(graph)


def _ready(graph: av.filter.Graph) -> Iterator[VideoFrame]:
    with suppress(av.BlockingIOError, av.EOFError):
        while True:
            yield graph.vpull()


def _graph(
    frame: VideoFrame, orientation: Orientation, facts: Facts, canvas: Canvas
) -> av.filter.Graph:
    scale = min(canvas.width / facts.width, canvas.height / facts.height)
    width = min(_even(scale * facts.width + 2), canvas.width)  # too wide is better than a thin bar
    height = min(_even(scale * facts.height + 2), canvas.height)
    given, wanted = _MATRICES[_matrix_of(frame)], _MATRICES[canvas.matrix]
    matrices = f"in_color_matrix={given}:out_color_matrix={wanted}"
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
    """Where the file does not say, players go by its size."""
    if frame.colorspace in _MATRICES:
        return frame.colorspace
    return _BT709 if min(frame.width, frame.height) > _MOST_SD_ROWS else _BT601


def _even(length: float) -> int:
    return max(int(length + 1e-6) // 2 * 2, 2)
