"""The network: inputs, encoder, auxiliary heads and decoder."""

import math
from dataclasses import dataclass

import torch
from torch import Tensor, nn
from torch.nn import functional

from vidspan.models.layers import Dropout, feed_forward
from vidspan.models.msdetr.decoder import Decoder
from vidspan.models.msdetr.encoder import EncoderLayer
from vidspan.models.msdetr.resampling import resample
from vidspan.models.msdetr.settings import MSDETRSettings
from vidspan.models.network import Inputs, Network, Outputs, Widths
from vidspan.models.ops import midpoints, sequence_mask


@dataclass(frozen=True, eq=False)
class MSDETROutputs(Outputs):
    layer_spans: Tensor  # (layers, batch, groups, templates, 2)
    layer_scores: Tensor  # (layers, batch, groups, templates)
    span_logits: Tensor  # (batch, positions of the last scale)
    word_logits: Tensor | None  # (batch, tokens, vocabulary), if words were masked
    is_masked: Tensor | None  # (batch, tokens)


class MSDETR(Network):
    """MS-DETR: each of a few templates refines an anchor into a moment. It ignores audio."""

    def __init__(self, widths: Widths, settings: MSDETRSettings | None = None) -> None:
        super().__init__()
        self.settings = settings = settings or MSDETRSettings()
        dim, depth = settings.width, len(settings.encoder)
        self.width = dim
        self.video = _Embedding(widths.video, settings.frames, settings)
        self.text = _Embedding(widths.text, settings.max_tokens, settings)
        has_mask = bool(widths.vocabulary and settings.masked_words)
        self.mask = nn.Parameter(0.02 * torch.randn(dim)) if has_mask else None
        self.word_head = feed_forward(dim, dim, widths.vocabulary, nn.GELU()) if has_mask else None
        self.encoder = nn.ModuleList(  # only the word head reads the last layer's text
            EncoderLayer(settings, index, updates_text=has_mask or index < depth - 1)
            for index in range(depth)
        )
        self.span_head = feed_forward(dim, dim, 1, nn.GELU())
        self.decoder = Decoder(settings)
        for module in self.modules():
            if isinstance(module, nn.Linear):
                # 0.02 at the paper's hidden size, and the same gain at any other.
                nn.init.normal_(module.weight, std=0.02 * math.sqrt(512 / module.in_features))
                nn.init.zeros_(module.bias)
        self.decoder.init_heads()

    def forward(self, inputs: Inputs) -> MSDETROutputs:
        settings = self.settings
        # Projecting first is cheaper for a short video, and is equivalent.
        video = self.video.project(inputs.video)
        video = self.video.add_positions(resample(video, inputs.video_lengths, settings.frames))
        text = self.text.project(inputs.text[:, : settings.max_tokens])
        is_token, is_masked = sequence_mask(inputs.text_lengths, text.shape[1]), None
        if self.training and self.mask is not None and inputs.words is not None:
            is_masked = choose_words(is_token, settings.masked_words)
            text = torch.where(is_masked[..., None], self.mask, text)
        text = self.text.add_positions(text)

        videos = []
        for layer in self.encoder:
            video, text = layer(video, text, is_token, self.video.positions)
            videos.append(video)
        spans, scores = self.decoder([videos[index] for index in settings.scales()])
        span_logits = self.span_head(video).to(spans.dtype)
        return MSDETROutputs(
            spans=spans[-1, :, 0],
            scores=scores[-1, :, 0],
            saliency=_at_clips(span_logits, inputs)[..., 0],
            representations=_at_clips(video.to(spans.dtype), inputs),
            earlier_spans=spans[:-1, :, 0],
            layer_spans=spans[1:],
            layer_scores=scores,
            span_logits=span_logits[..., 0],
            word_logits=self.word_head(text) if self.word_head and is_masked is not None else None,
            is_masked=is_masked,
        )


class _Embedding(nn.Module):
    def __init__(self, inputs: int, length: int, settings: MSDETRSettings) -> None:
        super().__init__()
        dim = settings.width
        self.project = nn.Sequential(Dropout(settings.input_dropout), nn.Linear(inputs, dim))
        self.positions = nn.Parameter(0.02 * torch.randn(length, dim))
        self.finish = nn.Sequential(nn.LayerNorm(dim), Dropout(settings.dropout))

    def add_positions(self, rows: Tensor) -> Tensor:
        outputs: Tensor = self.finish(rows + self.positions[: rows.shape[1]])
        return outputs


def choose_words(is_token: Tensor, share: float) -> Tensor:
    """Picks words to mask at random: at least one, and never all of several."""
    draws = torch.rand(is_token.shape, device=is_token.device)
    first = draws.masked_fill(~is_token, 2).argmin(dim=1, keepdim=True)
    last = draws.masked_fill(~is_token, -1).argmax(dim=1, keepdim=True)
    return (is_token & (draws < share)).scatter(1, last, False).scatter(1, first, True)


def _at_clips(rows: Tensor, inputs: Inputs) -> Tensor:
    """Interpolates (batch, positions, dim) at the middle of each input clip."""
    times = 2 * midpoints(inputs.video_lengths, inputs.video.shape[1]).to(rows.dtype) - 1
    grid = torch.stack([times, torch.zeros_like(times)], dim=-1)[:, None]
    sampled = functional.grid_sample(rows.mT[:, :, None], grid, "bilinear", "border", False)
    return sampled[:, :, 0].mT
