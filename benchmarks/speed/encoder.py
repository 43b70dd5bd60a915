"""Times the image encoder alone, beside plain transformers and the rate of matrix products.

    python -m benchmarks.speed.encoder [--random-weights] [VIDEOS ...]

`--random-weights` is for a machine with a GPU and no network: the model has the default's shape.
Each folder of VIDEOS is then encoded the plain way and with 1 to 16 decoders, with the model
already loaded.
"""

import argparse
import os
import statistics
import tempfile
import time
import timeit
from pathlib import Path
from unittest.mock import patch

import numpy as np
import torch
import transformers
from PIL import Image

from benchmarks.common.measuring import default_encoder
from benchmarks.common.plain import PlainEncoder, one_a_second
from vidspan.core.files import VIDEO_SUFFIXES
from vidspan.core.quality import Quality
from vidspan.encoders.model_ref import Encoders, resolve
from vidspan.encoders.runtime.batch_queue import BatchQueue
from vidspan.encoders.runtime.devices import find_gpu
from vidspan.encoders.runtime.manifest import Manifest
from vidspan.encoders.vision_text import encoder as vision_text
from vidspan.encoders.vision_text.encoder import VisionTextEncoder
from vidspan.library.extraction.extractor import Extractor
from vidspan.library.files.folders import files_in
from vidspan.library.indexing import parallel
from vidspan.media.container import probe_duration

_SIDE, _TOKENS, _DIM, _LAYERS = 224, 196, 768, 12
# For each token: its patch, each layer's projections and attention, and the pooling head's keys
# and values. A multiplication and an addition count as two.
_OPERATIONS = 2 * _TOKENS * _DIM * (3 * _DIM + _LAYERS * (12 * _DIM + 2 * _TOKENS))


class _RandomEncoder(VisionTextEncoder):
    _manifest = Manifest(_SIDE, _SIDE, False, [0.5] * 3, [0.5] * 3, 64, 0, True)

    def __init__(self, folder: Path) -> None:
        config = transformers.SiglipConfig(text_config={"num_hidden_layers": 1})
        transformers.SiglipModel(config).save_pretrained(folder)
        transformers.SiglipImageProcessorPil().save_pretrained(folder)
        super().__init__(resolve(str(folder)))

    def prepare(self, progress: object = None) -> Path:
        """Skips the conversion, which a GPU needs only for queries."""
        return self.source.fetch()


def noise(queue: BatchQueue) -> np.ndarray:
    count = 16 * queue.runtime.streams * queue.runtime.max_batch_size
    return np.random.default_rng(0).integers(0, 256, (count, _SIDE, _SIDE, 3), np.uint8)


def plain_images_per_second(plain: PlainEncoder, images: np.ndarray) -> float:
    seconds = timeit.repeat(lambda: plain.encode(map(Image.fromarray, images)), number=1, repeat=2)
    return len(images) / min(seconds)


def images_per_second(queue: BatchQueue) -> float:
    images = noise(queue)
    began = time.perf_counter()
    for future in [queue.submit(image) for image in images]:
        future.result()
    return len(images) / (time.perf_counter() - began)


def operations_per_second(is_bf16: bool) -> float:
    """The peak FLOPS of large square matrix products, in NumPy or PyTorch."""
    device = find_gpu() or "cpu"
    size, kind = 3072 if device == "cpu" else 8192, torch.bfloat16 if is_bf16 else torch.float32
    tensors = torch.randn(3, size, size, device=device, dtype=kind)
    ways = [lambda: torch.mm(*tensors[:2], out=tensors[2])[0, 0].item()]
    if device == "cpu" and not is_bf16:
        ways.append(lambda: np.matmul(*tensors.numpy()))
    times = []
    for way in ways:
        times += timeit.repeat(way, number=1, repeat=4)
        time.sleep(0.5)  # its threads spin for a while
    return 2 * size**3 / min(times)


def time_decoders(encoder: VisionTextEncoder, plain: PlainEncoder, folder: Path) -> None:
    videos = files_in(folder, VIDEO_SUFFIXES)
    seconds = timeit.timeit(lambda: [plain.encode(one_a_second(v)) for v in videos], number=1)
    print(f"{folder.name}, plain: {sum(map(probe_duration, videos)) / seconds:.0f} x real time")
    ways = [(Quality.BALANCED, count) for count in (1, 2, 4, 8, 16)]
    for quality, decoders in [*ways, *((quality, None) for quality in Quality)]:
        count = decoders or parallel.decoder_count()
        with (
            tempfile.TemporaryDirectory() as os.environ["VIDSPAN_HOME"],
            patch.object(parallel, "decoder_count", return_value=count),
            patch.object(vision_text, "load_encoder", return_value=encoder),
        ):
            began = time.perf_counter()
            encoded = Extractor(Encoders(encoder.source), quality).videos(videos)
            speed = sum(video.duration for video in encoded) / (time.perf_counter() - began)
        print(
            f"{folder.name}, {quality}, {decoders or 'default'} decoders: {speed:.0f} x real time"
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("videos", type=Path, nargs="*")
    parser.add_argument("--random-weights", action="store_true")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        is_random = arguments.random_weights
        encoder = _RandomEncoder(Path(folder)) if is_random else default_encoder()
        queue, plain = encoder.images(), PlainEncoder(encoder.source.fetch(), find_gpu() or "cpu")
    is_bf16 = queue.runtime.name.endswith("bf16")
    # In turns, so that both meet the same disturbances. The first round warms up.
    rounds = [(images_per_second(queue), operations_per_second(is_bf16)) for _ in range(6)][1:]
    rate, ceiling = map(statistics.median, zip(*rounds, strict=True))
    print(
        f"{queue.runtime.name}: {rate:.2f} images a second, or {rate * _OPERATIONS / 1e9:.0f} "
        f"GFLOPS; {rate * _OPERATIONS / ceiling:.0%} of matrix products' {ceiling / 1e9:.0f}"
    )
    print(f"plain: {plain_images_per_second(plain, noise(queue)):.2f} images a second")
    for videos in arguments.videos:
        time_decoders(encoder, plain, videos)


if __name__ == "__main__":
    main()
