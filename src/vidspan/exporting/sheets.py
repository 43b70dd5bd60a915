"""Moments as HTML: a review sheet that needs no other file, and a list for notebooks."""

import base64
from collections import defaultdict
from collections.abc import Callable, Collection, Sequence
from contextlib import suppress
from functools import cache
from html import escape
from pathlib import Path

from vidspan.core.errors import VidspanError, printable
from vidspan.core.progress import Progress
from vidspan.core.times import clock
from vidspan.exporting.selection import Cut, one_line, pieces_of
from vidspan.exporting.strips import film_strip, image_spec_for
from vidspan.media.metadata import VideoMetadata, read_metadata
from vidspan.media.stills import as_jpeg

_MAX_NOTEBOOK_IMAGES, _FRAMES, _NOTEBOOK_HEIGHT, _SHEET_HEIGHT = 20, 5, 90, 144
_HEAD = """<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy"
  content="default-src 'none'; img-src data:; style-src 'unsafe-inline'">
<style>
  body { max-width: 62em; margin: 2em auto; padding: 0 1em; font: 15px/1.4 system-ui, sans-serif; }
  body { color: #1c1e22; background: #fff; overflow-wrap: anywhere; }
  article { padding: 1em 0; border-top: 1px solid #ccd; break-inside: avoid; }
  h2 { margin: 0 0 0.4em; font-size: 1.1em; }
  img { display: block; max-width: 100%; }
  p { margin: 0.4em 0 0; }
  h1 + p { margin-bottom: 1em; }
  .detail { color: #596070; }
</style>
"""
_Metadata = Callable[[Path], VideoMetadata]


def as_sheet(cuts: Sequence[Cut], title: str, progress: Progress) -> bytes:
    metadata, seconds = cache(read_metadata), sum(cut.end - cut.start for cut in pieces_of(cuts))
    numbered = enumerate(progress.each("Reading frames", cuts), 1)
    names = _distinct_names({cut.video for cut in cuts})
    articles = "\n".join(_article(n, cut, names[cut.video], metadata) for n, cut in numbered)
    total = f"{len(cuts)} moment{'s' * (len(cuts) > 1)}, lasting {clock(seconds)}"
    top = f'<title>{escape(title)}</title>\n<h1>{escape(title)}</h1>\n<p class="detail">{total}</p>'
    return f"{_HEAD}{top}\n{articles}\n</html>\n".encode()


def as_html(cuts: Sequence[Cut]) -> str:
    shown = (_figure(cut, has_image=n < _MAX_NOTEBOOK_IMAGES) for n, cut in enumerate(cuts))
    return "".join(shown) or "<p>No match.</p>"


def _distinct_names(videos: Collection[Path]) -> dict[Path, str]:
    """Names each video without its folders, as a sheet is sent on. Namesakes are numbered."""
    namesakes = defaultdict[str, list[Path]](list)
    for video in sorted(videos):
        namesakes[printable(video.name)].append(video)
    return {
        video: name if len(group) == 1 else f"{name} ({number} of {len(group)})"
        for name, group in namesakes.items()
        for number, video in enumerate(group, 1)
    }


def _article(number: int, cut: Cut, name: str, metadata: _Metadata) -> str:
    facts = [*_facts(cut, name), f"{cut.end - cut.start:.1f} s"]
    if start := (source := metadata(cut.video)).timecode_at(cut.start):
        facts.append(f"timecode {start} to {source.timecode_at(cut.end)}")
    lines = [
        f"<h2>{number}. {escape(one_line(cut.query or cut.name))}</h2>",
        _strip(cut, source, _SHEET_HEIGHT),
        f"<p><q>{escape(cut.quote)}</q></p>" * bool(cut.quote),
        f"<p>{escape(' · '.join(facts))}</p>",
    ]
    return f"<article>{''.join(lines)}</article>"


def _figure(cut: Cut, *, has_image: bool) -> str:
    parts = _facts(cut, cut.name) + [cut.caption] * bool(cut.quote)
    # Notebooks take dollar signs for mathematics, but not within <code>.
    image, caption = "", f"<code>{escape('  ·  '.join(parts))}</code>"
    if has_image:
        with suppress(VidspanError):  # the video may be gone by now
            image = _strip(cut, read_metadata(cut.video), _NOTEBOOK_HEIGHT)
    return f'<figure style="margin: 0 0 1em">{image}<figcaption>{caption}</figcaption></figure>'


def _facts(cut: Cut, name: str) -> list[str]:
    score = [] if cut.score is None else [f"score {cut.score:.2f}"]
    seconds = sum(part.end - part.start for part in cut.parts)
    crossed = [f"part of {seconds:.1f} s in {len(cut.parts)} files"] if cut.parts else []
    return [f"{clock(cut.start)} to {clock(cut.end)}", name, *crossed, *score]


def _strip(cut: Cut, metadata: VideoMetadata, height: int) -> str:
    spec = image_spec_for(metadata, height)
    strip = film_strip(cut.video, (cut.start, cut.end), _FRAMES, spec, cut.duration)
    data = base64.b64encode(as_jpeg(strip)).decode()
    return f'<img alt="Frames of the moment" src="data:image/jpeg;base64,{data}">'
