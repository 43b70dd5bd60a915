"""Running the image tower on a GPU."""

from pathlib import Path

import torch

from vidspan.core.spans import Floats
from vidspan.encoders.runtime.devices import has_bf16
from vidspan.encoders.runtime.manifest import Manifest
from vidspan.encoders.vision_text.towers import ImageTower, load_model
from vidspan.media.images import Pixels


class ImageRuntime:
    streams = 1
    max_batch_size = 64

    def __init__(self, folder: Path, manifest: Manifest, device: str) -> None:
        model = load_model(folder)
        model.text_model = None  # most of the weights, and of no use on the GPU
        self._device, self._bf16 = device, device != "cpu" and has_bf16(device)
        self._tower = ImageTower(model, manifest).to(device)
        if self._bf16:  # autocast would cast these again for every batch
            for module in self._tower.modules():
                if isinstance(module, torch.nn.Linear):
                    module.bfloat16()
        self.name = f"PyTorch on {device}, {'bf16' if self._bf16 else 'f32'}"

    def encode(self, images: Pixels) -> Floats:
        with torch.inference_mode(), torch.autocast("cuda", torch.bfloat16, enabled=self._bf16):
            embeddings = self._tower(torch.from_numpy(images).to(self._device))
        on_host: Floats = embeddings.float().cpu().numpy()
        return on_host
