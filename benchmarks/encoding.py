"""Times the encoding of a folder of videos, beside the plain way of doing it.

    python benchmarks/encoding.py VIDEOS

Each way is one new process, so imports and model loading count. The one-off download and
conversion do not. The plain way decodes every frame, and gives one a second to transformers in
float32.
"""

import argparse
from collections.abc import Iterator
from itertools import islice
from pathlib import Path

import av
from PIL.Image import Image

from measuring import measure
from vidspan.api.finding import load_encoder
from vidspan.core.progress import SILENT
from vidspan.encoders.source import DEFAULT_ENCODER, resolve
from vidspan.library.folders import VIDEO_SUFFIXES, files_in
from vidspan.library.store import FeatureStore, default_home

_PLAIN_BATCH = 16


def with_vidspan(videos: list[Path]) -> str:
    encoder, store = load_encoder(None, SILENT), FeatureStore(default_home())
    count = sum(len(store.features(video, encoder).times) for video in videos)
    with encoder.pictures() as runtime:
        return f"{count} frames; {runtime.name}"


def the_plain_way(videos: list[Path]) -> str:
    import torch
    import transformers

    folder = resolve(DEFAULT_ENCODER).fetch()
    model = transformers.AutoModel.from_pretrained(folder, dtype=torch.float32)
    processor = transformers.SiglipImageProcessorPil.from_pretrained(folder)
    count = 0
    for video in videos:
        pictures = _one_a_second(video)
        while batch := list(islice(pictures, _PLAIN_BATCH)):
            with torch.inference_mode():
                output = model.get_image_features(**processor(batch, return_tensors="pt"))
            count += len(output.pooler_output)
    return f"{count} frames; transformers, f32, {torch.backends.cpu.get_cpu_capability()}"


def _one_a_second(video: Path) -> Iterator[Image]:
    with av.open(str(video)) as container:
        container.streams.video[0].thread_type = "AUTO"
        due = 0.5
        for frame in container.decode(video=0):
            if frame.time >= due:
                due += 1
                yield frame.to_image()


_WAYS = {"vidspan": with_vidspan, "plain": the_plain_way}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("videos", type=Path)
    parser.add_argument("--only", choices=_WAYS, help="run one way in this process, untimed")
    arguments = parser.parse_args()
    if arguments.only:
        print(_WAYS[arguments.only](files_in(arguments.videos, VIDEO_SUFFIXES)))
        return

    load_encoder(None, SILENT)
    costs = {way: measure(__file__, arguments.videos, "--only", way) for way in _WAYS}
    for way, cost in costs.items():
        print(f"{way:8} {cost}  {cost.output}")
    print(f"{costs['plain'].seconds / costs['vidspan'].seconds:.2f} times as fast")


if __name__ == "__main__":
    main()
