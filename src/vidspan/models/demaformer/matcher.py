"""Matches each clip with the sentence by a product. This is not in the paper.

Attention has to learn that comparison from scratch, and a few thousand queries do not teach it.
"""

import torch
from torch import Tensor, nn
from torch.nn import functional

from vidspan.models.demaformer.settings import DemaFormerSettings
from vidspan.models.layers import Dropout, feed_forward
from vidspan.models.network import Inputs, Widths
from vidspan.models.ops import masked_mean, sequence_mask

_DILATIONS = (1, 2)  # so a clip's vector sees three clips on each side
_DROPOUT = 0.1


class Matcher(nn.Module):
    def __init__(self, widths: Widths, settings: DemaFormerSettings) -> None:
        super().__init__()
        dim = settings.matcher
        self.video = nn.Sequential(Dropout(settings.video_dropout), nn.Linear(widths.video, dim))
        self.context = nn.ModuleList(
            nn.Conv1d(dim, dim, 3, padding=step, dilation=step) for step in _DILATIONS
        )
        self.dropout = Dropout(_DROPOUT)
        self.sentence = feed_forward(widths.text, dim, dim, nn.GELU())
        self.output = nn.Linear(dim + 1, settings.width)

    def forward(self, inputs: Inputs, is_clip: Tensor) -> tuple[Tensor, Tensor]:
        """Returns the clips' states, and their match: the log of its ratio to an even share."""
        # One scale for a whole video. With centred features, a long row is an unusual clip.
        power = masked_mean(inputs.video.square().mean(dim=-1), is_clip)
        clips = (self.video(inputs.video * (power + 1e-12).rsqrt()[:, None, None])).mT
        for convolution in self.context:
            clips = clips + convolution(self.dropout(functional.gelu(clips)) * is_clip[:, None])
        is_token = sequence_mask(inputs.text_lengths, inputs.text.shape[1])
        pooled = masked_mean(inputs.text.mT, is_token[:, None])
        sentence = self.sentence(self.dropout(functional.layer_norm(pooled, pooled.shape[1:])))
        products = clips.mT * sentence[:, None]  # (batch, clips, dim)
        logits = products.sum(dim=-1) * products.shape[-1] ** -0.5
        shares = logits.masked_fill(~is_clip, -torch.inf).log_softmax(dim=1)
        match = (shares + inputs.video_lengths[:, None].log()).where(is_clip, 0)
        return self.output(torch.cat([products, match[..., None]], dim=-1)), match
