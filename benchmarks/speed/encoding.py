"""Times the encoding of a folder of videos at each quality, beside the plain way of doing it.

    python -m benchmarks.speed.encoding VIDEOS [--annotations FILE] [--qualities balanced ...]

Each way is one new process, so imports and model loading count. The one-off download and
conversion do not. The plain way decodes every frame, and passes one a second to transformers in
float32. With annotations, what each quality stored is then scored.
"""

import argparse
import os
import tempfile
from pathlib import Path

from benchmarks.common.cases import best_answers, read_cases
from benchmarks.common.measuring import default_encoder, timed
from benchmarks.common.plain import PlainEncoder, one_a_second
from vidspan.core.files import VIDEO_SUFFIXES
from vidspan.core.quality import Quality
from vidspan.encoders.model_ref import DEFAULT_ENCODER, Encoders, resolve
from vidspan.library.extraction.extractor import Extractor
from vidspan.library.files.folders import files_in
from vidspan.models.loading import load_grounder


def with_vidspan(videos: list[Path], quality: Quality) -> str:
    encoder = default_encoder()
    count = sum(len(video.times) for video in Extractor(Encoders.named(), quality).videos(videos))
    return f"{count} frames; {encoder.images().runtime.name}"


def the_plain_way(videos: list[Path]) -> str:
    import torch

    encoder = PlainEncoder(resolve(DEFAULT_ENCODER).fetch())
    count = sum(encoder.encode(one_a_second(video)) for video in videos)
    return f"{count} frames; transformers, f32, {torch.backends.cpu.get_cpu_capability()}"


def accuracy(annotations: Path, videos: Path, quality: Quality) -> str:
    cases = read_cases(annotations, videos, quality)
    overlaps, scores = best_answers(load_grounder("similarity"), cases)
    return (
        f"mIoU {100 * overlaps.mean():.1f}; mean score {scores.mean():.2f}; {len(scores)} queries"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("videos", type=Path)
    parser.add_argument("--annotations", type=Path)
    parser.add_argument("--qualities", type=Quality, nargs="+", default=list(Quality))
    parser.add_argument("--store", help="keep the features in this new folder")
    parser.add_argument("--only", help="run one way in this process, untimed")
    arguments = parser.parse_args()
    if way := arguments.only:
        videos = files_in(arguments.videos, VIDEO_SUFFIXES)
        print(the_plain_way(videos) if way == "plain" else with_vidspan(videos, Quality(way)))
        return

    default_encoder()
    with tempfile.TemporaryDirectory() as home:
        os.environ["VIDSPAN_HOME"] = home = arguments.store or home
        seconds = {}
        for way in ("plain", *arguments.qualities):
            command = ["-m", "benchmarks.speed.encoding", arguments.videos, "--only", way]
            seconds[way], said = timed(*command, VIDSPAN_HOME=home)
            ratio = seconds["plain"] / seconds[way]
            print(f"{way:8} {seconds[way]:7.1f} s {ratio:5.2f} times  {said}", flush=True)
        for quality in arguments.qualities if arguments.annotations else ():
            print(f"{quality:8} {accuracy(arguments.annotations, arguments.videos, quality)}")


if __name__ == "__main__":
    main()
