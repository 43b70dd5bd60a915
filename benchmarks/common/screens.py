"""Generates slides, terminals and captions over footage, and says what is shown when."""

import random
import textwrap
from collections.abc import Iterator
from itertools import count, cycle
from pathlib import Path
from typing import NamedTuple

import av
from PIL import Image, ImageDraw, ImageFont

_FONTS = "DejaVuSans.ttf", "DejaVuSerif.ttf", "DejaVuSans-Bold.ttf", "NotoSans-Regular.ttf"
_THEMES = ("white", "black"), ("#14284b", "white"), ("#f3ecd9", "#555555"), ("#222222", "#ffd75f")


class Shown(NamedTuple):
    start: float
    end: float
    text: str
    places: list[tuple[int, int, str]]  # of each of its lines
    font: ImageFont.FreeTypeFont
    colours: tuple[str, str]


def code(rng: random.Random) -> str:
    letters = "".join(rng.choices("ABCDEFGHJKLMNPRSTUVWXYZ", k=rng.randint(2, 3)))
    return f"{letters}-{rng.randint(1000, 99999)}"


def slides(
    texts: Iterator[str], rng: random.Random, height: int, seconds: float
) -> Iterator[Shown]:
    """A title and four points, of which the last appears later. A slide lasts about 30 s."""
    start = 0.0
    while start < seconds:
        end, colours = min(start + rng.uniform(10, 50), seconds), rng.choice(_THEMES)
        name, size, y = rng.choice(_FONTS), rng.choice([18, 18, 22, 28]), height // 8
        for number in range(5):
            font = ImageFont.truetype(name, size if number else 36)
            text = next(texts) if number else " ".join(next(texts).split()[-4:])
            lines = textwrap.wrap(text, 48)
            places = [(90, y + round(n * 1.3 * font.size), line) for n, line in enumerate(lines)]
            yield Shown(
                (start + end) / 2 if number == 4 else start, end, text, places, font, colours
            )
            y = places[-1][1] + round(2.4 * font.size)
        start = end


def terminal(
    texts: Iterator[str], rng: random.Random, height: int, seconds: float
) -> Iterator[Shown]:
    """Twenty rows that scroll up by four every few seconds."""
    font, rows, start = ImageFont.truetype("DejaVuSansMono.ttf", 18), [], 0.0
    while start < seconds:
        end = min(start + rng.uniform(2, 6), seconds)
        rows = [*rows, *(f"{rng.choice('$>#')} {next(texts)}"[:95] for _ in range(4))][-20:]
        for number, row in enumerate(rows):
            yield Shown(
                start, end, row, [(10, 60 + 23 * number, row)], font, ("#101010", "#c8c8c8")
            )
        start = end


def captions(
    texts: Iterator[str], rng: random.Random, height: int, seconds: float
) -> Iterator[Shown]:
    start = 0.0
    while (end := start + rng.uniform(2, 5)) < seconds:
        font = ImageFont.truetype(rng.choice(_FONTS), rng.choice([18, 18, 24, 32]))
        lines = textwrap.wrap(text := next(texts), 42)
        top = height - 60 - round(1.25 * font.size) * len(lines)
        places = [(300, top + round(1.25 * font.size) * n, line) for n, line in enumerate(lines)]
        yield Shown(start, end, text, places, font, ("black", "white"))
        start = end + rng.choice([0, 0, 0.5, 2])


def write(
    path: Path, shown: list[Shown], height: int, rate: int, footage: Path | None, has_clock: bool
) -> None:
    """Draws the text and a logo, on footage if it is given."""
    size, small = (height * 16 // 9, height), ImageFont.truetype(_FONTS[0], 20)
    backgrounds = cycle([None]) if footage is None else _looped(footage, size)
    with av.open(str(path), "w") as container:
        options = {"preset": "veryfast", "crf": "25", "g": str(4 * rate)}
        stream = container.add_stream("libx264", rate, options, width=size[0], height=size[1])
        stream.thread_type, state = "AUTO", None
        for number in range(round(max(item.end for item in shown) * rate)):
            now = [item for item in shown if item.start <= number / rate < item.end]
            clock = f"10:{number // rate // 60:02}:{number // rate % 60:02}" * has_clock
            if footage or state != (now, clock):
                state, (paper, ink) = (now, clock), now[0].colours if now else ("black", "white")
                image = next(backgrounds) or Image.new("RGB", size, paper)
                draw, outline = ImageDraw.Draw(image), {"stroke_width": 2 * bool(footage)}
                lines = [(x, y, text, item.font) for item in now for x, y, text in item.places]
                lines += [(size[0] - 160, 14, "NORTHWIND", small), (20, 14, clock, small)]
                for x, y, text, font in lines:
                    draw.text((x, y), text, ink, font, stroke_fill="black", **outline)
                frame = av.VideoFrame.from_image(image).reformat(format="yuv420p")
            frame.pts = number
            container.mux(stream.encode(frame))
        container.mux(stream.encode())


def _looped(footage: Path, size: tuple[int, int]) -> Iterator[Image.Image]:
    for _ in count():
        with av.open(str(footage)) as container:
            for frame in container.decode(video=0):
                yield frame.to_image(width=size[0], height=size[1])
