"""Moments as HTML, for notebooks."""

import base64
import html
from collections.abc import Sequence
from contextlib import suppress

from vidspan.core.errors import VidspanError
from vidspan.core.times import clock
from vidspan.exporting.selection import Cut
from vidspan.exporting.strips import as_jpeg, film_strip, image_spec_for
from vidspan.media.metadata import read_metadata

_MAX_IMAGES, _FRAMES, _HEIGHT = 20, 5, 90


def as_html(cuts: Sequence[Cut]) -> str:
    shown = (_figure(cut, has_image=n < _MAX_IMAGES) for n, cut in enumerate(cuts))
    return "".join(shown) or "<p>No match.</p>"


def _figure(cut: Cut, *, has_image: bool) -> str:
    parts = [f"{clock(cut.start)} to {clock(cut.end)}", cut.name]
    parts += [f"score {cut.score:.2f}"] if cut.score is not None else []
    parts += [cut.caption] if cut.said else []
    # Notebooks take dollar signs for mathematics, but not within <code>.
    image, caption = "", f"<code>{html.escape('  ·  '.join(parts))}</code>"
    if has_image:
        with suppress(VidspanError):  # the video may be gone by now
            image_spec = image_spec_for(read_metadata(cut.video), _HEIGHT)
            strip = film_strip(cut.video, (cut.start, cut.end), _FRAMES, image_spec, cut.duration)
            data = base64.b64encode(as_jpeg(strip)).decode()
            image = f'<img alt="Frames of the moment" src="data:image/jpeg;base64,{data}">'
    return f'<figure style="margin: 0 0 1em">{image}<figcaption>{caption}</figcaption></figure>'
