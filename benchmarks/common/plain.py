"""The baseline for encoding: decode every frame, and pass one a second to transformers."""

from collections.abc import Iterable, Iterator
from itertools import islice
from pathlib import Path

import av
from PIL.Image import Image

_BATCH = 16


class PlainEncoder:
    """Runs a SigLIP model in float32, as its documentation does."""

    def __init__(self, folder: Path, device: str = "cpu") -> None:
        import torch  # here, so that a process that times vidspan does not pay for these
        import transformers

        model = transformers.AutoModel.from_pretrained(folder, dtype=torch.float32)
        self._model = model.to(device).requires_grad_(False)
        self._processor = transformers.SiglipImageProcessorPil.from_pretrained(folder)

    def encode(self, images: Iterable[Image]) -> int:
        """Returns the number of embeddings."""
        images, count = iter(images), 0
        while batch := list(islice(images, _BATCH)):
            inputs = self._processor(batch, return_tensors="pt").to(self._model.device)
            count += len(self._model.get_image_features(**inputs).pooler_output.cpu())
        return count


def one_a_second(video: Path) -> Iterator[Image]:
    with av.open(str(video)) as container:
        container.streams.video[0].thread_type = "AUTO"
        due = 0.5
        for frame in container.decode(video=0):
            if frame.time >= due:
                due += 1
                yield frame.to_image()
