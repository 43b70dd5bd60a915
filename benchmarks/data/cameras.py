"""Generates fixed-camera videos with known events, by compositing real clips into still scenes.

    python -m benchmarks.data.cameras ANNOTATIONS REELS OUT [--videos 12] [--seed 0]

Each video is one frame of a reel, with sensor noise, drifting light and a running clock. Four other
clips appear in it one to three times each, for 2 to 8 s, over 2% to 30% of the frame. Half slide in
and out. OUT.jsonl has two captions for each clip, and two of clips that never appear.
"""

import argparse
import json
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from fractions import Fraction
from pathlib import Path

import av
import numpy as np
from numpy.random import Generator
from PIL import Image, ImageDraw

from vidspan.datasets.annotations.reader import read_annotations
from vidspan.media.frames import FrameReader
from vidspan.media.images import ImageSpec

SIZE, RATE = (848, 480), 6
_CLIP = ImageSpec(298, 224)
_CLIPS, _CAPTIONS, _ABSENT = 4, 2, 2
_SLIDE_SECONDS = 0.5
Clip = tuple[str, float, float]  # a reel, a start and an end


@dataclass(frozen=True)
class Event:
    clip: Clip
    start: float
    end: float
    area: float
    place: tuple[float, float]  # from 0 to 1 along the free width and height
    slides: bool

    def paste(self, scene: Image.Image, frames: list[Image.Image], time: float) -> None:
        height = round((self.area * SIZE[0] * SIZE[1] * 3 / 4) ** 0.5)
        size = np.array([height * 4 // 3, height])
        left, top = (SIZE - size) * self.place
        if self.slides:
            inside = min(time - self.start, self.end - time, _SLIDE_SECONDS) / _SLIDE_SECONDS
            left = np.interp(inside, [0, 1], [-size[0] / 2, left])
        frame = frames[min(int((time - self.start) * 3), len(frames) - 1)]
        scene.paste(frame.resize(tuple(size)), (round(left), round(top)))


def middle_frames(reels: Path, clip: Clip, seconds: float) -> list[Image.Image]:
    """Three frames a second from the middle of a clip."""
    times = (clip[1] + clip[2] - seconds) / 2 + np.arange(0, seconds, 1 / 3)
    frames = FrameReader(reels / f"{clip[0]}.mp4").frames_at(times.tolist(), None)
    return [Image.fromarray(frame.image(_CLIP)) for frame in frames if frame]


def schedule(clips: list[Clip], generator: Generator) -> list[Event]:
    order = generator.permutation(
        np.repeat(range(len(clips)), generator.integers(1, 4, len(clips)))
    )
    events, time = [], 0.0
    for number in order:
        start = round((time + generator.uniform(2, 12)) * RATE) / RATE
        time = start + round(np.exp(generator.uniform(np.log(2), np.log(8))) * RATE) / RATE
        area = float(np.exp(generator.uniform(np.log(0.02), np.log(0.3))))
        place, slides = tuple(generator.random(2)), generator.random() < 0.5
        events.append(Event(clips[number], start, time, area, place, slides))
    return events


def render(
    reels: Path, scene: Clip, events: list[Event], duration: float, generator: Generator
) -> Iterator[np.ndarray]:
    still = middle_frames(reels, scene, 0.1)[0].resize(SIZE)
    frames = [middle_frames(reels, event.clip, event.end - event.start) for event in events]
    noise = generator.normal(0, 3, (7, *SIZE[::-1], 1)).astype(np.float32)
    period, phase = generator.uniform(40, 200), generator.uniform(0, 2 * np.pi)
    for count in range(round(duration * RATE)):
        time, image = count / RATE, still.copy()
        for event, its_frames in zip(events, frames, strict=True):
            if event.start - 1e-6 <= time < event.end - 1e-6:
                event.paste(image, its_frames, time)
        clock = f"CAM 2  09:{int(time) // 60:02}:{int(time) % 60:02}"
        ImageDraw.Draw(image).text((16, 12), clock, "white", font_size=24)
        light = np.float32(0.85 + 0.15 * np.sin(2 * np.pi * time / period + phase))
        yield (np.asarray(image) * light + noise[count % len(noise)]).clip(0, 255).astype(np.uint8)


def write(path: Path, images: Iterator[np.ndarray]) -> None:
    with av.open(path, "w") as output:
        stream = output.add_stream("libx264", RATE, {"preset": "ultrafast", "crf": "27", "g": "12"})
        stream.width, stream.height = SIZE
        for count, image in enumerate(images):
            frame = av.VideoFrame.from_ndarray(image, "rgb24")
            frame.pts, frame.time_base = count, Fraction(1, RATE)
            output.mux(stream.encode(frame))
        output.mux(stream.encode())


def generate(annotations: Path, reels: Path, out: Path, videos: int, seed: int) -> None:
    captions = defaultdict[Clip, list[str]](list)
    for example in read_annotations(annotations):
        captions[example.video, *example.windows[0].tolist()].append(example.query)
    generator, clips, records = np.random.default_rng(seed), list(captions), []
    out.mkdir(parents=True, exist_ok=True)
    for name in (f"camera{number:02}" for number in range(videos)):
        drawn = generator.choice(len(clips), 1 + _CLIPS + _ABSENT, replace=False)
        scene, *others = (clips[number] for number in drawn)
        events = schedule(others[:_CLIPS], generator)
        duration = round(events[-1].end + generator.uniform(2, 12))
        write(out / f"{name}.mp4", render(reels, scene, events, duration, generator))
        for clip in others:
            shown = [event for event in events if event.clip == clip]
            truth = {"relevant_windows": [[round(e.start, 3), round(e.end, 3)] for e in shown]}
            truth |= {"areas": [round(event.area, 3) for event in shown], "duration": duration}
            for query in captions[clip][: _CAPTIONS if shown else 1]:
                records.append({"qid": len(records), "query": query, "vid": name} | truth)
    out.with_suffix(".jsonl").write_text("".join(json.dumps(record) + "\n" for record in records))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    for name in ("annotations", "reels", "out"):
        parser.add_argument(name, type=Path)
    parser.add_argument("--videos", type=int, default=12)
    parser.add_argument("--seed", type=int, default=0)
    generate(**vars(parser.parse_args()))


if __name__ == "__main__":
    main()
