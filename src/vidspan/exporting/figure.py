"""A PNG figure of the results: for each video, the saliency curve over a film strip."""

import io
import threading
import warnings
from collections.abc import Sequence
from textwrap import shorten

from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import FuncFormatter, MaxNLocator

from vidspan.core.errors import printable, warn
from vidspan.core.features import CurveOf
from vidspan.core.times import clock
from vidspan.exporting.selection import Cut
from vidspan.exporting.strips import film_strip, image_spec_for
from vidspan.media.container import probe_duration
from vidspan.media.metadata import read_metadata

_MAX_VIDEOS = 8
_WIDTH, _MARGIN = 1600, 40  # pixels
_HEADING, _CURVE, _STRIP, _TICKS = 50, 150, 104, 40
_DPI = 128
_CURVE_COLOUR, _MOMENT_COLOUR = "#2b6cb0", "#e08a00"
_MIN_SHARE = 0.03  # of a video; the figure zooms in on moments that span less
_draw_lock = threading.Lock()  # Matplotlib's fonts are shared


def as_png(cuts: Sequence[Cut], curve_of: CurveOf) -> bytes:
    videos = list(dict.fromkeys(cut.video for cut in cuts))
    if len(videos) > _MAX_VIDEOS:
        warn(f"The figure shows the first {_MAX_VIDEOS} of {len(videos)} videos.")
    videos, row = videos[:_MAX_VIDEOS], _HEADING + _CURVE + _STRIP + _TICKS
    height = row * len(videos)
    with _draw_lock, warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph")  # a letter that the font lacks becomes a box
        figure = Figure((_WIDTH / _DPI, height / _DPI), _DPI)

        def axes(top: int, size: int) -> Axes:
            left, width = _MARGIN / _WIDTH, 1 - 2 * _MARGIN / _WIDTH
            return figure.add_axes((left, 1 - (top + size) / height, width, size / height))

        for number, video in enumerate(videos):
            top = number * row + _HEADING
            ranked = {rank: cut for rank, cut in enumerate(cuts, 1) if cut.video == video}
            _draw(axes(top, _CURVE), axes(top + _CURVE, _STRIP), ranked, curve_of)
        figure.savefig(file := io.BytesIO(), format="png", metadata={"Software": None})
    return file.getvalue()


def _draw(above: Axes, below: Axes, cuts: dict[int, Cut], curve_of: CurveOf) -> None:
    first = next(iter(cuts.values()))
    start, end = min(c.start for c in cuts.values()), max(c.end for c in cuts.values())
    duration = first.duration or probe_duration(first.video) or end
    context = 4 * (end - start) + 10 if end - start < _MIN_SHARE * duration else duration
    span = max(start - context, 0), min(end + context, duration)

    image_spec = image_spec_for(read_metadata(first.video), _STRIP)
    count = max(round((_WIDTH - 2 * _MARGIN) / image_spec.width), 1)
    strip = film_strip(first.video, span, count, image_spec, first.duration)
    below.imshow(strip, extent=(*span, 0, 1), aspect="auto")
    if curve := curve_of(first.video):
        above.stairs(curve.values, curve.edges, fill=True, color=_CURVE_COLOUR, alpha=0.25)
        above.stairs(curve.values, curve.edges, color=_CURVE_COLOUR, linewidth=1.4)
    for rank, cut in cuts.items():
        above.axvspan(cut.start, cut.end, color=_MOMENT_COLOUR, alpha=0.18, linewidth=0)
        below.axvspan(cut.start, cut.end, fill=False, color=_MOMENT_COLOUR, linewidth=3)
        label = f"{rank}" if cut.score is None else f"{rank}: {cut.score:.2f}"
        above.text((cut.start + cut.end) / 2, 1.1, label, ha="center", va="center", size=9)
    parts = (shorten(printable(t), 70) or t[:70] for t in (first.query, first.name) if t)
    above.set_title("  ·  ".join(parts), loc="left", size=11, parse_math=False)
    above.set(xlim=span, ylim=(0, 1.22), xticks=[], yticks=[])
    below.set(xlim=span, yticks=[])
    below.xaxis.set_major_locator(MaxNLocator(12, steps=[1, 2, 3, 6, 10], integer=True))
    below.xaxis.set_major_formatter(FuncFormatter(lambda time, _: clock(time).removesuffix(".00")))
    below.tick_params(labelsize=9)
    for axes in (above, below):
        axes.spines[:].set_visible(False)
