"""Generates busy fixed-camera videos, in which cut-outs of real people and vehicles cross.

    python -m benchmarks.data.busy OUT CAMERA... [--videos 12] [--seed 0]

The cut-outs and the empty scenes come from the real CAMERA videos. Each video has 3 to 10 passes
within half a minute, across the picture or along it. A cut-out keeps its pose. OUT.jsonl has labels
for kinds and counts, and OUT-passes.jsonl has each pass's way.
"""

import argparse
import json
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.random import Generator
from PIL import Image
from scipy import ndimage

from benchmarks.data.cameras import RATE, SIZE, write
from vidspan.core.progress import SILENT
from vidspan.core.spans import runs
from vidspan.core.tracks import Kind, Track, box_area, shared_area
from vidspan.encoders.detector.detector import load_detector
from vidspan.media.container import probe_duration
from vidspan.media.frames import FrameReader
from vidspan.media.images import ImageSpec

_SECONDS, _FRAMES_TRIED = 36, 40
_HEIGHTS = {Kind.PERSON: (0.22, 0.4), Kind.VEHICLE: (0.18, 0.3)}  # of the picture
_PHRASES = {
    Kind.PERSON: ["a person", "someone walks past", "a pedestrian", "somebody passes", "people"],
    Kind.VEHICLE: ["a car", "a car drives by", "a vehicle", "a vehicle passes", "traffic"],
    Kind.ANIMAL: ["a dog", "an animal", "a cat crosses", "a horse walks by"],
}
_PLURALS = {Kind.PERSON: "people", Kind.VEHICLE: "cars"}
_NUMBERS = {2: "two", 3: "three"}


@dataclass(frozen=True)
class Pass:
    kind: Kind
    cut_out: Image.Image
    way: Track  # which starts and ends outside the picture
    moving: list[str]

    def is_in_view(self, times: np.ndarray) -> np.ndarray:
        boxes = self.way.at(times)
        return shared_area(boxes, np.array([0, 0, 1, 1])) > box_area(boxes) / 3

    def span(self) -> list[float]:
        times = np.arange(0, _SECONDS, 1 / RATE)
        return times[self.is_in_view(times)][[0, -1]].round(2).tolist()


def material(camera: Path) -> tuple[Image.Image, list[tuple[Kind, Image.Image]]]:
    """A camera's empty scene, and the things that it saw whole and alone."""
    (detector := load_detector()).prepare(SILENT)
    times = np.linspace(0, probe_duration(camera) - 1, _FRAMES_TRIED).tolist()
    frames = list(FrameReader(camera).frames_at(times, None))
    spec = ImageSpec(*map(round, frames[0].size))
    images = np.array([frame.image(spec) for frame in frames])
    scene, cut_outs = np.median(images, axis=0), []
    for frame, image in zip(frames, images, strict=True):
        found = detector.detect(frame.image(detector.image_spec(frame.aspect)))
        for box, kind, confidence in zip(*found, strict=True):
            is_alone = (shared_area(box, found.boxes) > 0).sum() == 1
            left, top, right, bottom = box * [spec.width, spec.height, spec.width, spec.height]
            window = np.s_[int(top) : int(bottom), int(left) : int(right)]
            differs = np.abs(image[window] - scene[window]).max(axis=-1) > 18
            mask = ndimage.binary_fill_holes(ndimage.binary_closing(differs, iterations=2))
            is_whole = box.min() > 0.005 and box.max() < 0.995 and bottom - top > 50
            if is_alone and is_whole and confidence > 0.97 and mask.mean() > 0.45:
                pixels = np.dstack([image[window], 255 * mask]).astype(np.uint8)
                cut_outs.append((Kind(kind), Image.fromarray(pixels)))
    return Image.fromarray(scene.astype(np.uint8)).resize(SIZE), cut_outs


def random_pass(kind: Kind, cut_out: Image.Image, generator: Generator) -> Pass:
    height = generator.uniform(*_HEIGHTS[kind])
    size = height * np.array([cut_out.width / cut_out.height * SIZE[1] / SIZE[0], 1])
    sizes, place = np.array([size, size]), generator.uniform(0.3, 0.7)
    drift = place + generator.uniform(-0.1, 0.1)
    if generator.random() < 0.7:
        centres = np.array([[-size[0] / 2, place], [1 + size[0] / 2, drift]])
        moving = [["right"], ["left"]]
    else:
        sizes *= [[0.6], [1.3]]
        centres = np.array([[place, -sizes[0, 1] / 2], [drift, 1 + sizes[1, 1] / 2]])
        moving = [["down", "closer"], ["up", "away"]]
    boxes = np.hstack([centres - sizes / 2, centres + sizes / 2])
    seconds = generator.uniform(5, 12)
    start = generator.uniform(3, _SECONDS - 10 - seconds)
    is_reversed = int(generator.random() < 0.5)
    way = Track(np.array([start, start + seconds]), boxes[::-1] if is_reversed else boxes)
    return Pass(kind, cut_out, way, moving[is_reversed])


def render(scene: Image.Image, passes: list[Pass], generator: Generator) -> Iterator[np.ndarray]:
    noise = generator.normal(0, 3, (7, *SIZE[::-1], 1)).astype(np.float32)
    for count in range(_SECONDS * RATE):
        image = scene.copy()
        boxes = [one.way.at(np.array([count / RATE]))[0] * (*SIZE, *SIZE) for one in passes]
        for box, one in sorted(zip(boxes, passes, strict=True), key=lambda pair: pair[0][3]):
            left, top, right, bottom = box.round().astype(int).tolist()
            scaled = one.cut_out.resize((right - left, bottom - top))
            image.paste(scaled, (left, top), scaled)
        yield (np.asarray(image) + noise[count % len(noise)]).clip(0, 255).astype(np.uint8)


def labels(passes: list[Pass], generator: Generator) -> Iterator[tuple[str, list[list[float]]]]:
    times = np.arange(0, _SECONDS + 1 / RATE, 1 / RATE)

    def when(is_true: np.ndarray) -> list[list[float]]:
        spans = times[runs(is_true[:-1])].round(2).tolist()
        return [[start, end] for start, end in spans if end - start >= 1]

    for kind, phrases in _PHRASES.items():
        own = [one for one in passes if one.kind == kind]
        for phrase in generator.choice(phrases, 2 if own else 1, replace=False).tolist():
            yield phrase, sorted(one.span() for one in own)
        for count, word in _NUMBERS.items() if own else ():
            in_view = sum(one.is_in_view(times).astype(int) for one in own)
            yield f"{word} {_PLURALS[kind]}", when(in_view == count)
    yield "nobody is there", when(~np.any([one.is_in_view(times) for one in passes], axis=0))


def generate(out: Path, cameras: list[Path], videos: int, seed: int) -> None:
    scenes, found = zip(*map(material, cameras), strict=True)
    by_kind = {kind: [c for each in found for k, c in each if k == kind] for kind in _HEIGHTS}
    generator, records, ways = np.random.default_rng(seed), [], []
    out.mkdir(parents=True, exist_ok=True)
    for number in range(videos):
        name, passes = f"busy{seed}-{number:02}", []
        share_of_people = generator.choice([0.0, 0.6, 1.0], p=[0.25, 0.35, 0.4])
        for _ in range(generator.integers(3, 11)):
            kind = Kind.PERSON if generator.random() < share_of_people else Kind.VEHICLE
            cut_out = by_kind[kind][generator.integers(len(by_kind[kind]))]
            passes.append(random_pass(kind, cut_out, generator))
        write(out / f"{name}.mp4", render(scenes[number % len(scenes)], passes, generator))
        for query, windows in labels(passes, generator):
            truth = {"vid": name, "duration": _SECONDS, "relevant_windows": windows}
            records.append({"qid": len(records), "query": query} | truth)
        for one in passes:
            way = {"times": one.way.times.tolist(), "boxes": one.way.boxes.tolist()}
            known = {"vid": name, "kind": one.kind.name, "span": one.span(), "moving": one.moving}
            ways.append(known | way)
    for suffix, lines in {".jsonl": records, "-passes.jsonl": ways}.items():
        Path(f"{out}{suffix}").write_text("".join(json.dumps(line) + "\n" for line in lines))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("out", type=Path)
    parser.add_argument("cameras", type=Path, nargs="+")
    parser.add_argument("--videos", type=int, default=12)
    parser.add_argument("--seed", type=int, default=0)
    generate(**vars(parser.parse_args()))


if __name__ == "__main__":
    main()
