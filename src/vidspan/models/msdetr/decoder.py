"""The anchor-guided moment decoder (Eq. 9 and 10)."""

import torch
from torch import Tensor, nn

from vidspan.models.layers import AddAndNorm, feed_forward
from vidspan.models.msdetr.highlight import Highlight
from vidspan.models.msdetr.settings import MSDETRSettings
from vidspan.models.ops import from_centre

_INITIAL_WIDTH_LOGIT = -2.0  # about an eighth of the video
_INITIAL_SCORE_LOGIT = -2.0  # most templates are wrong


class DecoderLayer(nn.Module):
    def __init__(self, settings: MSDETRSettings) -> None:
        super().__init__()
        dim, heads, dropout = settings.width, settings.heads, settings.dropout
        self.templates = settings.templates
        self.among_moments = nn.MultiheadAttention(dim, heads, dropout, batch_first=True)
        self.to_video = nn.MultiheadAttention(dim, heads, dropout, batch_first=True)
        scales, bins = len(settings.scales()), settings.roi_bins
        self.highlight = Highlight(scales, bins, dim) if settings.highlight else None
        self.feed_forward = feed_forward(dim, dim, dim, nn.ReLU())
        self.adds = nn.ModuleList(AddAndNorm(dim, dropout) for _ in range(3))
        self.score = feed_forward(dim, dim, 1, nn.ReLU())
        self.offset = feed_forward(dim, dim, 2, nn.ReLU())

    def forward(self, moments: Tensor, spans: Tensor, scales: list[Tensor]) -> Tensor:
        """Updates `moments`, (batch, groups * templates, dim), whose anchors are `spans`.

        `spans` may be those of one group, if all groups have the same.
        """
        group = moments.reshape(-1, self.templates, moments.shape[-1])  # groups stay separate
        related, _ = self.among_moments(group, group, group, need_weights=False)
        moments = self.adds[0](moments, related.reshape(moments.shape))
        if self.highlight is not None:
            highlight = self.highlight(spans, scales)
            moments = moments + highlight.repeat(1, moments.shape[1] // spans.shape[1], 1)
        attended, _ = self.to_video(moments, scales[-1], scales[-1], need_weights=False)
        moments = self.adds[1](moments, attended)
        updated: Tensor = self.adds[2](moments, self.feed_forward(moments))
        return updated


class Decoder(nn.Module):
    anchors: Tensor

    def __init__(self, settings: MSDETRSettings) -> None:
        super().__init__()
        count = settings.templates
        self.templates = nn.Parameter(torch.randn(settings.groups, count, settings.width))
        self.layers = nn.ModuleList(DecoderLayer(settings) for _ in range(settings.decoder_layers))
        centres = ((torch.arange(count) + 0.5) / count).logit()
        anchors = torch.stack([centres, torch.full_like(centres, _INITIAL_WIDTH_LOGIT)], dim=-1)
        self.register_buffer("anchors", anchors, persistent=False)  # logits of centre and width

    def init_heads(self) -> None:
        for name, parameter in self.layers.named_parameters():
            if ".offset.2." in name:
                nn.init.zeros_(parameter)
            elif name.endswith(".score.2.bias"):
                nn.init.constant_(parameter, _INITIAL_SCORE_LOGIT)

    def forward(self, scales: list[Tensor]) -> tuple[Tensor, Tensor]:
        """Returns spans, (1 + layers, batch, groups, templates, 2), anchors first, and scores,
        (layers, batch, groups, templates). Outside training there is only the main group."""
        templates = self.templates if self.training else self.templates[:1]
        batch, (groups, count, _) = len(scales[0]), templates.shape
        moments = templates.flatten(0, 1).expand(batch, -1, -1)
        logits = self.anchors.repeat(batch, groups, 1)
        spans = [from_centre(*logits.sigmoid().unbind(-1))]
        scores: list[Tensor] = []
        for layer in self.layers:
            assert isinstance(layer, DecoderLayer)
            anchors = spans[-1].detach() if scores else spans[0][:, :count]  # alike in each group
            moments = layer(moments, anchors, scales)
            # Eq. 10, without leaving logit space. The sum keeps the anchors' full precision.
            logits = logits + layer.offset(moments)
            spans.append(from_centre(*logits.sigmoid().unbind(-1)))
            scores.append(layer.score(moments).to(logits.dtype))
        shape = (-1, batch, groups, count)
        return torch.stack(spans).view(*shape, 2), torch.stack(scores).view(shape)
