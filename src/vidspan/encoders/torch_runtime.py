"""Running the picture tower on a GPU."""

from concurrent.futures import Future
from pathlib import Path

import numpy as np
import torch

from vidspan.core.spans import Floats
from vidspan.encoders.manifest import Manifest
from vidspan.encoders.towers import PictureTower, load_model
from vidspan.media.pictures import Pixels

_BATCH = 32


def find_gpu() -> str | None:
    if torch.cuda.is_available():
        return "cuda"
    return "mps" if torch.backends.mps.is_available() else None


class PictureRuntime:
    """Gathers pictures into batches."""

    def __init__(self, folder: Path, manifest: Manifest, device: str) -> None:
        model = load_model(folder)
        model.text_model = None  # most of the weights, and of no use on the GPU
        self._device = device
        self._tower = PictureTower(model, manifest).to(device)
        self._bf16 = device == "cuda" and torch.cuda.is_bf16_supported(including_emulation=False)
        self._waiting: list[tuple[Pixels, Future[Floats]]] = []
        self.name = f"PyTorch on {device}, {'bf16' if self._bf16 else 'f32'}"

    def submit(self, picture: Pixels) -> Future[Floats]:
        future: Future[Floats] = Future()
        self._waiting.append((picture, future))
        if len(self._waiting) == _BATCH:
            self.finish()
        return future

    def finish(self) -> None:
        batch, self._waiting = self._waiting, []
        if not batch:
            return
        pictures = torch.from_numpy(np.stack([picture for picture, _ in batch])).to(self._device)
        with torch.inference_mode(), torch.autocast("cuda", torch.bfloat16, enabled=self._bf16):
            embeddings = self._tower(pictures).float().cpu().numpy()
        for (_, future), embedding in zip(batch, embeddings, strict=True):
            future.set_result(embedding)
