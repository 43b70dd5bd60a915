"""The temporal head: convolutions, either paper's model unchanged, and a boundary head."""

from collections.abc import Callable
from dataclasses import dataclass

import torch
from torch import Tensor, nn
from torch.nn import functional

from vidspan.models.layers import Dropout, feed_forward
from vidspan.models.network import UNLABELLED, Inputs, Network, Outputs, Targets, Widths
from vidspan.models.ops import sequence_mask
from vidspan.models.temporal_head import pyramid, words
from vidspan.models.temporal_head.settings import TemporalHeadSettings

_EDGE_TOLERANCE = 0.1  # steps
_INITIAL_EDGE_LOGIT = -4.0  # few steps start or end a moment


@dataclass(frozen=True, eq=False)
class TemporalHeadOutputs(Outputs):
    inner: Outputs
    edges: Tensor  # (batch, steps, 2) logits: a moment starts with this step; one ends with it


class TemporalHead(Network):
    """Wraps the network that `build` makes. `widths` are those of the embeddings."""

    def __init__(
        self, build: Callable[[Widths], Network], widths: Widths, settings: TemporalHeadSettings
    ) -> None:
        super().__init__()
        dim = settings.width
        self.of_cues = nn.Linear(pyramid.COUNT, dim)
        self.of_pictures = _ZeroLinear(widths.video, settings) if settings.embeddings else None
        self.of_query = _ZeroLinear(widths.text, settings) if settings.embeddings else None
        self.of_sound = _ZeroLinear(widths.audio, settings) if widths.audio else None
        self.slots = settings.words
        self.of_words = _Words(settings) if settings.words else None
        self.token = nn.Parameter(torch.randn(dim))  # stands for the query
        self.convolutions = nn.Sequential(*(_Convolution(dim, d) for d in settings.dilations))
        self.inner = build(Widths(dim, dim, widths.audio))
        self.width = self.inner.width
        self.edges = feed_forward(dim + self.width, dim, 2, nn.ReLU())
        nn.init.constant_(self.edges.get_parameter("2.bias"), _INITIAL_EDGE_LOGIT)

    def forward(self, inputs: Inputs) -> TemporalHeadOutputs:
        steps = self.of_cues(inputs.video[..., : pyramid.COUNT])
        text = self.token + torch.zeros_like(inputs.text[..., :1])
        if self.of_pictures and self.of_query:
            steps = steps + self.of_pictures(inputs.video[..., pyramid.COUNT + self.slots :])
            text = text + self.of_query(inputs.text[..., : self.of_query.weight.shape[1]])
        if self.of_sound:
            assert inputs.audio is not None
            # Audio models differ in the scale of their embeddings. Silence stays zero.
            steps = steps + self.of_sound(functional.normalize(inputs.audio, dim=-1, eps=1e-6))
        steps = self.convolutions(steps)
        video, text = self.of_words(inputs, steps, text) if self.of_words else (steps, text)
        inner = self.inner(inputs._replace(video=video, text=text))
        edges = self.edges(torch.cat([steps, inner.representations], dim=-1))
        shared = (inner.spans, inner.scores, inner.saliency, inner.representations)
        return TemporalHeadOutputs(*shared, inner.earlier_spans, inner, edges.to(inner.spans.dtype))


def as_inputs(rows: Tensor, text: Tensor, audio: Tensor) -> Inputs:
    """Wraps `WindowInputs`. Lengths are always full, as the features mark the video's end."""
    count, steps, _ = rows.shape
    ones = torch.ones(count, dtype=torch.int64, device=rows.device)
    return Inputs(rows, ones * steps, text, ones * text.shape[1], audio)


def window_outputs(outputs: Outputs) -> tuple[Tensor, Tensor, Tensor]:
    """Returns the fields of `WindowOutputs`."""
    assert isinstance(outputs, TemporalHeadOutputs)
    curves = torch.cat([outputs.saliency[..., None], outputs.edges], dim=-1)
    return outputs.spans, outputs.scores, curves


class _ZeroLinear(nn.Module):
    """A zero-initialised projection, so adding one does not change a trained model's output."""

    def __init__(self, inputs: int, settings: TemporalHeadSettings) -> None:
        super().__init__()
        self.dropout = Dropout(settings.dropout)
        self.weight = nn.Parameter(torch.zeros(settings.width, inputs))

    def forward(self, rows: Tensor) -> Tensor:
        return functional.linear(self.dropout(rows), self.weight)


class _Words(nn.Module):
    """Adds the words after the convolutions, so that only the paper's network reads them."""

    def __init__(self, settings: TemporalHeadSettings) -> None:
        super().__init__()
        self.directions = nn.Parameter(0.3 * torch.randn(settings.words, settings.width))
        self.features = nn.Linear(words.COUNT, settings.width)

    def forward(self, inputs: Inputs, steps: Tensor, text: Tensor) -> tuple[Tensor, Tensor]:
        matches = inputs.video[..., pyramid.COUNT : pyramid.COUNT + len(self.directions)]
        tokens = self.directions + self.features(inputs.text[:, 1:, -words.COUNT :])
        return steps + matches @ self.directions, torch.cat([text[:, :1], tokens], dim=1)


class _Convolution(nn.Module):
    def __init__(self, dim: int, dilation: int) -> None:
        super().__init__()
        self.dilation, self.norm = dilation, nn.LayerNorm(dim)
        self.layers = feed_forward(3 * dim, dim, dim, nn.ReLU())

    def forward(self, rows: Tensor) -> Tensor:
        # At this size one product is faster than Conv1d, which needs its axes transposed.
        gap, count = self.dilation, rows.shape[1]
        padded = functional.pad(self.norm(rows), (0, 0, gap, gap))
        taps = [padded[:, first : first + count] for first in (0, gap, 2 * gap)]
        updated: Tensor = rows + self.layers(torch.cat(taps, dim=-1))
        return updated


class TemporalHeadLoss(nn.Module):
    """The paper's loss, plus that of the boundary head."""

    def __init__(self, inner: nn.Module, settings: TemporalHeadSettings) -> None:
        super().__init__()
        self.inner, self._weight = inner, settings.edge_loss

    def forward(
        self, outputs: TemporalHeadOutputs, inputs: Inputs, targets: Targets, epoch: int = 0
    ) -> dict[str, Tensor]:
        count, device = outputs.edges.shape[1], outputs.edges.device
        positions = torch.arange(count, device=device)[:, None] + torch.arange(2, device=device)
        is_near = (targets.windows[:, :, None] * count - positions).abs() < _EDGE_TOLERANCE
        is_window = sequence_mask(targets.window_counts, is_near.shape[1])[..., None, None]
        target = (is_near & is_window).any(dim=1).to(outputs.edges.dtype)
        errors = functional.binary_cross_entropy_with_logits(
            outputs.edges, target, reduction="none"
        )
        errors = (errors * (targets.saliency != UNLABELLED)[..., None]).sum()
        terms: dict[str, Tensor] = self.inner(outputs.inner, inputs, targets, epoch)
        return terms | {"edges": self._weight * errors / len(target)}
