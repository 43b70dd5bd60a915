"""Convolutions over the cues, then either paper's model unchanged, then a head for exact ends."""

from collections.abc import Callable
from dataclasses import dataclass

import torch
from torch import Tensor, nn
from torch.nn import functional

from vidspan.models.cues import reading
from vidspan.models.cues.settings import CueSettings
from vidspan.models.layers import Dropout, feed_forward
from vidspan.models.network import Inputs, Network, Outputs, Targets, Widths, within

_ON_AN_EDGE = 0.1  # steps
_FIRST_EDGE_LOGIT = -4.0  # few steps start or end a moment


@dataclass(frozen=True, eq=False)
class CueOutputs(Outputs):
    inner: Outputs
    edges: Tensor  # (batch, steps, 2) logits: a moment starts with this step; one ends with it


class CueNetwork(Network):
    """`widths` are those of the embeddings. Its inputs are `windows.WindowInputs`."""

    def __init__(
        self, make_inner: Callable[[Widths], Network], widths: Widths, settings: CueSettings
    ) -> None:
        super().__init__()
        width = settings.width
        self.of_cues = nn.Linear(reading.COUNT, width)
        self.of_pictures = _Addition(widths.video, settings) if settings.embeddings else None
        self.of_query = _Addition(widths.text, settings) if settings.embeddings else None
        self.of_sound = _Addition(widths.audio, settings) if widths.audio else None
        self.token = nn.Parameter(torch.randn(width))  # stands for the query
        self.convolutions = nn.Sequential(*(_Convolution(width, d) for d in settings.dilations))
        self.inner = make_inner(Widths(width, width, widths.audio))
        self.width = self.inner.width
        self.edges = feed_forward(width + self.width, width, 2, nn.ReLU())
        nn.init.constant_(self.edges.get_parameter("2.bias"), _FIRST_EDGE_LOGIT)

    def forward(self, inputs: Inputs) -> CueOutputs:
        steps = self.of_cues(inputs.video[..., : reading.COUNT])
        text = self.token + torch.zeros_like(inputs.text[..., :1])
        if self.of_pictures and self.of_query:
            steps = steps + self.of_pictures(inputs.video[..., reading.COUNT :])
            text = text + self.of_query(inputs.text)
        if self.of_sound:
            assert inputs.audio is not None
            # Audio models differ in how far a sound moves their states. Silence stays zero.
            steps = steps + self.of_sound(functional.normalize(inputs.audio, dim=-1, eps=1e-6))
        steps = self.convolutions(steps)
        inner = self.inner(inputs._replace(video=steps, text=text))
        edges = self.edges(torch.cat([steps, inner.representations], dim=-1))
        shared = (inner.spans, inner.scores, inner.saliency, inner.representations)
        return CueOutputs(*shared, inner.earlier_spans, inner, edges.to(inner.spans.dtype))


def as_inputs(rows: Tensor, text: Tensor, audio: Tensor) -> Inputs:
    """A window is always whole: the cues themselves say where the video ends."""
    count, steps, _ = rows.shape
    ones = torch.ones(count, dtype=torch.int64, device=rows.device)
    return Inputs(rows, ones * steps, text, ones, audio)


def window_outputs(outputs: Outputs) -> tuple[Tensor, Tensor, Tensor]:
    """The fields of `windows.WindowOutputs`."""
    assert isinstance(outputs, CueOutputs)
    curves = torch.cat([outputs.saliency[..., None], outputs.edges], dim=-1)
    return outputs.spans, outputs.scores, curves


class _Addition(nn.Module):
    """Starts at zero, so a trained model that is given one begins by answering as before."""

    def __init__(self, inputs: int, settings: CueSettings) -> None:
        super().__init__()
        self.dropout = Dropout(settings.dropout)
        self.weight = nn.Parameter(torch.zeros(settings.width, inputs))

    def forward(self, rows: Tensor) -> Tensor:
        return functional.linear(self.dropout(rows), self.weight)


class _Convolution(nn.Module):
    def __init__(self, width: int, dilation: int) -> None:
        super().__init__()
        self.dilation, self.norm = dilation, nn.LayerNorm(width)
        self.layers = feed_forward(3 * width, width, width, nn.ReLU())

    def forward(self, rows: Tensor) -> Tensor:
        # At this size one product is faster than Conv1d, which wants its axes the other way round.
        apart, count = self.dilation, rows.shape[1]
        padded = functional.pad(self.norm(rows), (0, 0, apart, apart))
        taps = [padded[:, first : first + count] for first in (0, apart, 2 * apart)]
        updated: Tensor = rows + self.layers(torch.cat(taps, dim=-1))
        return updated


class CueLoss(nn.Module):
    """The paper's loss, and one for the head that finds exact ends."""

    def __init__(self, inner: nn.Module, settings: CueSettings) -> None:
        super().__init__()
        self.inner, self._weight = inner, settings.edge_loss

    def forward(
        self, outputs: CueOutputs, inputs: Inputs, targets: Targets, epoch: int = 0
    ) -> dict[str, Tensor]:
        count, device = outputs.edges.shape[1], outputs.edges.device
        places = torch.arange(count, device=device)[:, None] + torch.arange(2, device=device)
        is_near = (targets.windows[:, :, None] * count - places).abs() < _ON_AN_EDGE
        is_window = within(targets.window_counts, is_near.shape[1])[..., None, None]
        wanted = (is_near & is_window).any(dim=1).to(outputs.edges.dtype)
        errors = functional.binary_cross_entropy_with_logits(outputs.edges, wanted, reduction="sum")
        terms: dict[str, Tensor] = self.inner(outputs.inner, inputs, targets, epoch)
        return terms | {"edges": self._weight * errors / len(wanted)}
