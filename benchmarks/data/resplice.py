"""Cuts reels into other videos, with their annotations, for `accuracy/models.py`.

    python -m benchmarks.data.resplice ANNOTATIONS REELS OUT

OUT gets a folder and a JSON Lines file for each of these:

joined  All the reels as one video.
brief   Each reel with only the middle 3 s of each clip.
twice   Each reel followed by its clips again, in another order.
"""

import argparse
import json
from collections import defaultdict
from collections.abc import Iterator
from fractions import Fraction
from pathlib import Path

import av
import numpy as np

from vidspan.datasets.annotations.reader import read_annotations

_RATE = 3  # frames a second, as in the reels
Clip = tuple[list[av.VideoFrame], list[str]]  # and its captions


def clips_of(reel: Path, captions: dict[tuple[float, float], list[str]]) -> list[Clip]:
    with av.open(reel) as source:
        frames = list(source.decode(video=0))
    return [
        (frames[round(a * _RATE) : round(b * _RATE)], texts)
        for (a, b), texts in sorted(captions.items())
    ]


def write(clips: list[Clip], path: Path) -> Iterator[dict[str, object]]:
    """Writes a video and yields its annotations, with a window for each occurrence of a clip."""
    windows, count = defaultdict(list), 0
    path.parent.mkdir(parents=True, exist_ok=True)
    with av.open(path, "w") as output:
        options = {"crf": "18", "preset": "veryfast", "x264-params": "scenecut=0"}
        stream = output.add_stream("libx264", _RATE, options)
        stream.width, stream.height = clips[0][0][0].width, clips[0][0][0].height
        for frames, captions in clips:
            for number, caption in enumerate(captions):
                span = [count / _RATE, (count + len(frames)) / _RATE]
                windows[id(captions), number, caption].append(span)
            for frame in frames:
                frame.pts, frame.time_base, frame.pict_type = count, Fraction(1, _RATE), 0
                output.mux(stream.encode(frame))
                count += 1
        output.mux(stream.encode())
    for (*_, caption), spans in windows.items():
        yield {"query": caption, "vid": path.stem, "relevant_windows": spans}


def middle(frames: list[av.VideoFrame], seconds: int) -> list[av.VideoFrame]:
    return frames[(len(frames) - seconds * _RATE) // 2 :][: seconds * _RATE]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    for name in ("annotations", "reels", "out"):
        parser.add_argument(name, type=Path)
    arguments = parser.parse_args()
    out, captions = arguments.out, defaultdict(lambda: defaultdict(list))
    for example in read_annotations(arguments.annotations):
        captions[example.video][tuple(example.windows[0].tolist())].append(example.query)

    records, everything, generator = defaultdict(list), [], np.random.default_rng(0)
    for name, by_span in captions.items():
        everything += (clips := clips_of(arguments.reels / f"{name}.mp4", by_span))
        brief = [(middle(frames, 3), said) for frames, said in clips]
        order = generator.permutation(len(clips))
        order = order[::-1] if order[0] == len(clips) - 1 else order  # never twice in a row
        for kind, cut in (("brief", brief), ("twice", clips + [clips[index] for index in order])):
            records[kind] += write(cut, out / kind / f"{name}.mp4")
    records["joined"] += write(everything, out / "joined" / "reels.mp4")
    for kind, listed in records.items():
        (out / f"{kind}.jsonl").write_text("".join(f"{json.dumps(record)}\n" for record in listed))


if __name__ == "__main__":
    main()
