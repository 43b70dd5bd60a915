"""Converts DETR for OpenVINO. Like `vision_text.conversion`, a subprocess."""

import json
import re
from pathlib import Path
from typing import Any

import safetensors.torch
import torch
import transformers
from torch import Tensor, nn

from vidspan.encoders.runtime.converter import run_as_program, trace
from vidspan.encoders.runtime.manifest import IMAGE_TOWER
from vidspan.encoders.runtime.openvino_runtime import import_openvino

# The checkpoint names its ResNet's weights as timm does. With these names, transformers' own
# ResNet takes them, so timm is not needed.
_RENAMED: dict[str, Any] = {
    r"model\.conv1": "model.embedder.embedder.convolution",
    r"model\.bn1": "model.embedder.embedder.normalization",
    r"model\.layer(\d)": lambda found: f"model.encoder.stages.{int(found[1]) - 1}.layers",
    r"\.conv(\d)": lambda found: f".layer.{int(found[1]) - 1}.convolution",
    r"\.bn(\d)": lambda found: f".layer.{int(found[1]) - 1}.normalization",
    r"downsample\.0": "shortcut.convolution",
    r"downsample\.1": "shortcut.normalization",
}


class _Detr(nn.Module):
    def __init__(self, model: Any, preprocessing: dict[str, Any]) -> None:
        super().__init__()
        self.model = model
        self.mean = torch.tensor(preprocessing["image_mean"])
        self.deviation = torch.tensor(preprocessing["image_std"])

    def forward(self, images: Tensor) -> Tensor:
        """(1, height, width, 3) of uint8 -> (1, 100, 4 + classes).

        Each row has a box's centre and size, and each class's probability. The last is "nothing".
        """
        pixels = (images.float() / 255 - self.mean) / self.deviation
        found = self.model(pixel_values=pixels.permute(0, 3, 1, 2))
        return torch.cat([found.pred_boxes, found.logits.softmax(dim=-1)], dim=-1)


def convert(source: Path, target: Path) -> None:
    weights = safetensors.torch.load_file(source / "model.safetensors")
    config = transformers.DetrConfig(
        backbone_config=transformers.ResNetConfig(out_features=["stage4"]),
        id2label=json.loads((source / "config.json").read_bytes())["id2label"],
    )
    model, report = transformers.DetrForObjectDetection.from_pretrained(
        None,
        config=config,
        state_dict={_renamed(name): tensor for name, tensor in weights.items()},
        output_loading_info=True,
    )
    if report["missing_keys"]:
        raise ValueError(f"its weights lack {min(report['missing_keys'])}")
    preprocessing = json.loads((source / "preprocessor_config.json").read_bytes())
    image = torch.zeros(1, 256, 320, 3, dtype=torch.uint8)
    graph = trace(_Detr(model, preprocessing), [image], [[1, -1, -1, 3]])
    import_openvino().save_model(graph, target / IMAGE_TOWER)


def _renamed(name: str) -> str:
    for pattern, replacement in _RENAMED.items():
        name = re.sub(pattern, replacement, name)
    return name


if __name__ == "__main__":
    run_as_program(convert)
