"""Draws contact sheets of some questions, chosen at random, for checking their labels.

    python -m benchmarks.data.label_sheets VIDEOS OUT [--count 30] [--seed 0]

A row shows one moment: frames from inside it are edged in green, and those a second outside it in
red. For a question with no answer, it shows frames from the whole video.
"""

import argparse
import random
from pathlib import Path

import numpy as np
from PIL import Image, ImageDraw, ImageFont, ImageOps

from benchmarks.common.questions import read_questions
from vidspan.core.files import VIDEO_SUFFIXES
from vidspan.library.files.folders import locate
from vidspan.media.frames import FrameReader
from vidspan.media.images import ImageSpec

_TILE, _COLUMNS, _ROWS = (200, 170), 7, 5
_CAPTION = 22  # pixels


def row_of(question: dict, file: Path, generator: random.Random) -> Image.Image:
    duration, windows = question["duration"], question["relevant_windows"]
    start, end = generator.choice(windows) if windows else (0, duration)
    if windows:
        inside = np.linspace(start, end, 2 * (_COLUMNS - 2) + 1)[1::2]
        times = np.clip([start - 1, *inside, end + 1], 0, duration - 0.2)
    else:
        times = np.linspace(start, end, 2 * _COLUMNS + 1)[1::2]
    row = Image.new("RGB", (_COLUMNS * _TILE[0], _CAPTION + _TILE[1]))
    draw, font = ImageDraw.Draw(row), ImageFont.load_default(16)
    answer = f"{start:g} to {end:g} s, 1 of {len(windows)}" if windows else "no answer"
    text = question.get("english", question["query"])
    draw.text((2, 2), f"{question['qid']} {question['vid']}: {text} ({answer})", "yellow", font)
    frames = FrameReader(file).frames_at(times.tolist(), duration)
    for column, (time, frame) in enumerate(zip(times, frames, strict=True)):
        if frame:
            picture = Image.fromarray(frame.image(ImageSpec(*map(round, frame.size))))
            is_inside = any(first <= time <= last for first, last in windows)
            tile = ImageOps.pad(picture, (_TILE[0] - 6, _TILE[1] - 6))
            edged = ImageOps.expand(tile, 3, "green" if is_inside else "red")
            row.paste(edged, (column * _TILE[0], _CAPTION))
    return row


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("videos", type=Path)
    parser.add_argument("out", type=Path)
    parser.add_argument("--count", type=int, default=30)
    parser.add_argument("--seed", type=int, default=0)
    arguments = parser.parse_args()
    generator = random.Random(arguments.seed)
    questions = generator.sample(read_questions(), arguments.count)
    files = locate((question["vid"] for question in questions), arguments.videos, VIDEO_SUFFIXES)
    rows = [row_of(question, files[question["vid"]], generator) for question in questions]
    arguments.out.mkdir(parents=True, exist_ok=True)
    for first in range(0, len(rows), _ROWS):
        sheet = np.vstack(rows[first : first + _ROWS])
        Image.fromarray(sheet).save(arguments.out / f"{first // _ROWS + 1}.png")


if __name__ == "__main__":
    main()
