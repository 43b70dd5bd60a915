"""Converts a temporal head for OpenVINO: `python -m vidspan.models.checkpoints.conversion IN OUT`.

It runs in a separate process, for the same reasons as the encoder's conversion.
"""

from pathlib import Path
from typing import Any

import torch
from torch import Tensor, nn
from torch.overrides import TorchFunctionMode

from vidspan.encoders.runtime.converter import run_as_program, trace
from vidspan.encoders.runtime.openvino_runtime import Float32Runtime, import_openvino
from vidspan.models.checkpoints.checkpoint import VideoCheckpoint, load_checkpoint
from vidspan.models.checkpoints.converted import BATCH
from vidspan.models.network import Network
from vidspan.models.temporal_head import pyramid, words
from vidspan.models.temporal_head.network import as_inputs, window_outputs
from vidspan.models.temporal_head.windows import WindowInputs


class _ConvertibleOps(TorchFunctionMode):
    """Replaces the few operations of the two models that OpenVINO cannot convert."""

    def __torch_function__(self, func: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        kwargs = kwargs or {}
        if func == Tensor.mT.__get__:  # type: ignore[attr-defined]
            return args[0].transpose(-1, -2)
        if func is Tensor.nan_to_num:
            # Only training that diverges needs it, and OpenVINO's fused IsNaN is wrong with AVX2.
            return args[0]
        if func is Tensor.logit:
            bounded = args[0].clamp(kwargs["eps"], 1 - kwargs["eps"])
            return (bounded / (1 - bounded)).log()
        if func is torch.logspace:
            return kwargs["base"] ** torch.linspace(*args)
        return func(*args, **kwargs)


class _WindowNetwork(nn.Module):
    def __init__(self, network: Network) -> None:
        super().__init__()
        self.network = network

    def forward(self, rows: Tensor, text: Tensor, audio: Tensor) -> tuple[Tensor, ...]:
        with _ConvertibleOps():
            return window_outputs(self.network(as_inputs(rows, text, audio)))


def convert(source: Path, target: Path) -> None:
    checkpoint = load_checkpoint(source)
    assert isinstance(checkpoint, VideoCheckpoint)
    widths, has_embeddings = checkpoint.widths, checkpoint.head.embeddings
    slots = checkpoint.head.words
    shapes = [
        [BATCH, pyramid.WINDOW, pyramid.COUNT + slots + (widths.video if has_embeddings else 0)],
        [BATCH, 1 + slots, (widths.text if has_embeddings else 1) + (words.COUNT if slots else 0)],
        [BATCH, pyramid.WINDOW, widths.audio],
    ]
    network = _WindowNetwork(checkpoint.network)
    graph = trace(network, [torch.zeros(shape) for shape in shapes], shapes)
    import_openvino().save_model(graph, target, compress_to_fp16=False)
    check_agreement(network, target, shapes)


@torch.no_grad()
def check_agreement(network: nn.Module, graph: Path, shapes: list[list[int]]) -> None:
    """Raises if the graph computes something else on this CPU, as kernels differ between CPUs."""
    generator = torch.Generator().manual_seed(0)
    inputs = [torch.randn(shape, generator=generator) for shape in shapes]
    outputs = Float32Runtime(graph).run(WindowInputs(*(t.numpy() for t in inputs))._asdict())
    for converted, expected in zip(outputs, network(*inputs), strict=True):
        # Not all: rounding can move a span's end into the next bin.
        if torch.isclose(torch.from_numpy(converted), expected, 1e-2, 1e-2).float().mean() < 0.95:
            raise ValueError("OpenVINO's results differ from PyTorch's on this CPU")


if __name__ == "__main__":
    run_as_program(convert)
