"""Writes the real cameras again as recorders would: in short files, and going over to infrared.

    python -m benchmarks.data.pieces VIDEOS OUT

OUT gets a folder for each way, and in that a folder for each of the development split's cameras.
"""

import argparse
from collections.abc import Iterator
from fractions import Fraction
from itertools import groupby
from pathlib import Path

import av
import numpy as np

from benchmarks.common.questions import read_videos
from vidspan.core.files import VIDEO_SUFFIXES
from vidspan.library.files.folders import locate
from vidspan.media.frames import FrameReader
from vidspan.media.images import ImageSpec
from vidspan.media.metadata import read_metadata

WAYS = ("whole", "10 s", "60 s", "random", "infrared")


def cameras(split: str) -> list[str]:
    return [v.name for v in read_videos().values() if (v.genre, v.split) == ("camera", split)]


def cut_times(way: str, duration: float) -> np.ndarray:
    lengths = {"10 s": 10, "60 s": 60, "random": np.random.default_rng(0).uniform(4, 30, 999)}
    times = np.cumsum(np.broadcast_to(lengths.get(way, np.inf), 999))
    return times[times < duration - 1]


def as_infrared(image: np.ndarray) -> np.ndarray:
    """Grey, darker, and lit in the middle."""
    down, across = (np.linspace(-1, 1, side, dtype=np.float32) for side in image.shape[:2])
    lamp = 1 - 0.3 * (down[:, None] ** 2 + across**2)
    grey = 255 * (image.mean(axis=-1, dtype=np.float32) / 255) ** 1.6 * lamp
    return grey.astype(np.uint8)[..., None].repeat(3, axis=-1)


def frames_of(video: Path, night_from: float) -> Iterator[tuple[float, np.ndarray]]:
    for frame in FrameReader(video):
        image = frame.image(ImageSpec(*(2 * round(side / 2) for side in frame.size)))
        yield frame.time, as_infrared(image) if frame.time >= night_from else image


def write(video: Path, way: str, folder: Path) -> None:
    metadata = read_metadata(video)
    cuts = cut_times(way, metadata.duration)
    frames = frames_of(video, metadata.duration / 2 if way == "infrared" else np.inf)
    folder.mkdir(parents=True)
    for number, own in groupby(frames, lambda frame: np.searchsorted(cuts, frame[0], "right")):
        with av.open(folder / f"{number:03}.mp4", "w") as output:
            stream = output.add_stream("libx264", metadata.rate, {"preset": "ultrafast", "g": "50"})
            stream.codec_context.time_base, first = Fraction(1, 1000), None
            for time, image in own:
                if first is None:
                    first, (stream.height, stream.width) = time, image.shape[:2]
                frame = av.VideoFrame.from_ndarray(image, "rgb24")
                frame.pts, frame.time_base = round(1000 * (time - first)), Fraction(1, 1000)
                output.mux(stream.encode(frame))
            output.mux(stream.encode())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("videos", type=Path)
    parser.add_argument("out", type=Path)
    arguments = parser.parse_args()
    for name, video in locate(cameras("development"), arguments.videos, VIDEO_SUFFIXES).items():
        for way in WAYS:
            write(video, way, arguments.out / way / name)


if __name__ == "__main__":
    main()
