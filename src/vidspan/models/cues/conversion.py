"""Converts a cue network for OpenVINO: `python -m vidspan.models.cues.conversion FROM TO`.

This is a program of its own, for the same reasons as the encoder's conversion.
"""

from pathlib import Path
from typing import Any

import torch
from torch import Tensor, nn
from torch.overrides import TorchFunctionMode

from vidspan.encoders.conversion_program import as_program, trace
from vidspan.encoders.openvino_runtime import import_openvino
from vidspan.models.checkpoint import load_checkpoint
from vidspan.models.cues import reading
from vidspan.models.cues.network import as_inputs, window_outputs
from vidspan.models.cues.runtime import BATCH
from vidspan.models.network import Network


class _InSimplerOperations(TorchFunctionMode):
    """Stands in for the few operations of the two models that OpenVINO cannot convert."""

    def __torch_function__(self, func: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        named = kwargs or {}
        if func == Tensor.mT.__get__:  # type: ignore[attr-defined]
            return args[0].transpose(-1, -2)
        if func is Tensor.nan_to_num:
            return args[0].masked_fill(args[0].isnan(), 0)
        if func is Tensor.logit:
            bounded = args[0].clamp(named["eps"], 1 - named["eps"])
            return (bounded / (1 - bounded)).log()
        if func is torch.logspace:
            return named["base"] ** torch.linspace(*args)
        return func(*args, **named)


class _OfWindows(nn.Module):
    def __init__(self, network: Network) -> None:
        super().__init__()
        self.network = network

    def forward(self, rows: Tensor, text: Tensor, audio: Tensor) -> tuple[Tensor, ...]:
        with _InSimplerOperations():
            return window_outputs(self.network(as_inputs(rows, text, audio)))


def convert(source: Path, target: Path) -> None:
    checkpoint = load_checkpoint(source)
    widths, has_embeddings = checkpoint.widths, checkpoint.cues and checkpoint.cues.embeddings
    shapes = [
        [BATCH, reading.WINDOW, reading.COUNT + (widths.video if has_embeddings else 0)],
        [BATCH, 1, widths.text if has_embeddings else 1],
        [BATCH, reading.WINDOW, widths.audio],
    ]
    graph = trace(_OfWindows(checkpoint.network), [torch.zeros(s) for s in shapes], shapes)
    import_openvino().save_model(graph, target, compress_to_fp16=False)


if __name__ == "__main__":
    as_program(convert)
