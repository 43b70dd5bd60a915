"""The network (Eq. 13 to 22)."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import torch
from torch import Tensor, nn
from torch.nn import functional

from vidspan.models.demaformer.attention import DemaAttention
from vidspan.models.demaformer.matcher import Matcher
from vidspan.models.demaformer.settings import DemaFormerSettings
from vidspan.models.layers import AddAndNorm, Dropout, feed_forward
from vidspan.models.network import Inputs, Network, Outputs, Widths
from vidspan.models.ops import (
    from_centre,
    gather_rows,
    masked_mean,
    midpoints,
    sequence_mask,
    signed_iou,
)

_INITIAL_WIDTH_LOGIT = -1.0  # about a quarter of the video


@dataclass(frozen=True, eq=False)
class DemaFormerOutputs(Outputs):
    centres: Tensor | None  # (batch, clips), like the next two; None without that head
    widths: Tensor | None
    offsets: Tensor | None
    encoded_video: Tensor  # (batch, clips, dim)
    encode_text: Callable[[], Tensor]  # returns (batch, tokens, dim); only cosine energies need it
    salience_head: nn.Linear  # the energy-based loss applies it to its negatives
    match: Tensor | None = None  # (batch, clips), from the matcher


class DemaFormer(Network):
    """DemaFormer: every clip proposes a moment, ranked by the clip's salience."""

    def __init__(self, widths: Widths, settings: DemaFormerSettings | None = None) -> None:
        super().__init__()
        settings = settings or DemaFormerSettings()
        dim, self.nms, self.has_positions = settings.width, settings.nms, settings.positions
        self.width, self.voting = dim, settings.voting
        self.video = (
            Matcher(widths, settings)
            if settings.matcher
            else _projection(widths.video, settings.video_dropout, settings)
        )
        self.text = _projection(widths.text, settings.text_dropout, settings)
        self.sound = AudioFusion(widths.audio, settings) if widths.audio else None
        self.modalities = nn.Parameter(0.02 * torch.randn(2, dim))
        self.encoder = nn.ModuleList(Layer(settings) for _ in range(settings.encoder_layers))
        self.decoder = nn.ModuleList(Layer(settings) for _ in range(settings.decoder_layers))
        self.salience = nn.Linear(dim, 1)
        # Centre, width and offset.
        self.moment = nn.Linear(dim, 2 + settings.offset) if settings.moments else None
        gains: dict[nn.Module | None, float] = {self.salience: 0.1, self.moment: 0.1}
        if isinstance(self.video, nn.Sequential):
            gains[self.video[2]] = 0.3  # or video features would drown the positions early on
        own = set(self.video.modules() if settings.matcher else ())  # PyTorch's defaults suit it
        for module in self.modules():
            if isinstance(module, nn.Linear) and module not in own:
                nn.init.xavier_uniform_(module.weight, gain=gains.get(module, 1.0))

    def forward(self, inputs: Inputs) -> DemaFormerOutputs:
        lengths, clips = inputs.video_lengths, inputs.video.shape[1]
        is_clip = sequence_mask(lengths, clips)
        video, text, match = self._project(inputs, is_clip)
        if self.sound is not None and inputs.audio is not None:
            video = self.sound(video, inputs.audio, is_clip)
        encoded_video, encode_text = self._encode(video, text, inputs)
        decoded = encoded_video
        for layer in self.decoder:
            decoded = layer(decoded, is_clip)

        # Half precision would round times to a 256th of the video.
        with torch.autocast(decoded.device.type, enabled=False):
            decoded = decoded.to(self.salience.weight.dtype)
            salience = self.salience(decoded)[..., 0]
            times, centres, widths, offsets = midpoints(lengths, clips), None, None, None
            if self.moment is None:
                spans = from_centre(times, 1 / lengths[:, None])
            else:
                raw = self.moment(decoded).unbind(-1)
                # A clip's moment is initially centred on it, so its position need not be learnt.
                centres = (raw[0] + times.logit(eps=0.1)).sigmoid()
                widths = (raw[1] + _INITIAL_WIDTH_LOGIT).sigmoid()
                offsets = raw[2] / lengths[:, None] if len(raw) == 3 else None  # from clips
                spans = from_centre(centres if offsets is None else centres + offsets, widths)
            scores = salience.masked_fill(~is_clip, -math.inf)
            if self.voting and not self.training:
                spans = _voted(spans.clamp(0, 1), scores, self.voting)
        return DemaFormerOutputs(
            spans=spans,
            scores=scores,
            saliency=salience,
            representations=decoded,
            earlier_spans=None,
            centres=centres,
            widths=widths,
            offsets=offsets,
            encoded_video=encoded_video,
            encode_text=encode_text,
            salience_head=self.salience,
            match=match,
        )

    def _project(self, inputs: Inputs, is_clip: Tensor) -> tuple[Tensor, Tensor, Tensor | None]:
        """The clips and the tokens at the hidden size, and the clips' match if there is one."""
        if not isinstance(self.video, Matcher):
            return self.video(inputs.video), self.text(inputs.text), None
        (video, match), text = self.video(inputs, is_clip), self.text(inputs.text)
        # The sentence alone says much about when an action happens, and for how long.
        is_token = sequence_mask(inputs.text_lengths, text.shape[1])
        return video + masked_mean(text.mT, is_token[:, None])[:, None], text, match

    def _encode(
        self, video: Tensor, text: Tensor, inputs: Inputs
    ) -> tuple[Tensor, Callable[[], Tensor]]:
        """Eq. 14 to 17. Text directly follows the clips, so the moving average sees no padding."""
        (_, clips, dim), tokens = video.shape, text.shape[1]
        lengths = inputs.video_lengths[:, None]
        if self.has_positions:
            video = video + _positions(inputs.video_lengths, clips, dim)
        video = video + self.modalities[0]
        text = text + _positions(inputs.text_lengths, tokens, dim) + self.modalities[1]
        if not self.encoder:
            return video, lambda: text
        index = torch.arange(clips + tokens, device=video.device)
        source = torch.where(index < lengths, index, index - lengths + clips)
        packed = gather_rows(torch.cat([video, text], dim=1), source.clamp(max=clips + tokens - 1))
        mask = sequence_mask(inputs.video_lengths + inputs.text_lengths, clips + tokens)
        *earlier, last = self.encoder
        for layer in earlier:
            packed = layer(packed, mask)
        encode_text = partial(_rows_after, last, packed, mask, lengths + index[:tokens])
        return last(packed, mask, clips), encode_text


class AudioFusion(nn.Module):
    """Adds audio-guided attention over the video to each clip (Eq. 13)."""

    def __init__(self, audio_dim: int, settings: DemaFormerSettings) -> None:
        super().__init__()
        self.audio = _projection(audio_dim, settings.video_dropout, settings)
        self.norm = nn.LayerNorm(settings.width)

    def forward(self, video: Tensor, audio: Tensor, is_clip: Tensor) -> Tensor:
        attended = functional.scaled_dot_product_attention(
            self.audio(audio), video, video, attn_mask=is_clip[:, None]
        )
        fused: Tensor = self.norm(video + attended)
        return fused


class Layer(nn.Module):
    """An encoder layer (Eq. 15 and 16) or a decoder layer (Eq. 18 and 19)."""

    def __init__(self, settings: DemaFormerSettings) -> None:
        super().__init__()
        dim = settings.width
        self.attention, self.norm = DemaAttention(settings), nn.LayerNorm(dim)
        self.feed_forward = feed_forward(dim, 4 * dim, dim, nn.ReLU())
        self.add = AddAndNorm(dim, settings.dropout)

    def forward(self, inputs: Tensor, mask: Tensor, count: int | None = None) -> Tensor:
        hidden = self.norm(self.attention(inputs, mask, count))
        outputs: Tensor = self.add(hidden, self.feed_forward(hidden))
        return outputs


def _voted(spans: Tensor, scores: Tensor, min_iou: float) -> Tensor:
    """Each span as the mean of those that overlap it, weighted by their squared odds."""
    is_near = signed_iou(spans[:, :, None], spans[:, None]) >= min_iou
    weights = torch.where(is_near, 2 * scores[:, None], -math.inf)
    has_votes = weights.amax(dim=-1, keepdim=True) > -math.inf
    return (weights.softmax(dim=-1) @ spans).where(has_votes, spans)


def _rows_after(layer: nn.Module, inputs: Tensor, mask: Tensor, positions: Tensor) -> Tensor:
    return gather_rows(layer(inputs, mask), positions)


def _projection(inputs: int, dropout: float, settings: DemaFormerSettings) -> nn.Sequential:
    return nn.Sequential(
        nn.LayerNorm(inputs, elementwise_affine=False),  # the linear layer can do the scaling
        Dropout(dropout),
        nn.Linear(inputs, settings.width),
        Dropout(settings.dropout),
    )


def _positions(lengths: Tensor, size: int, dim: int) -> Tensor:
    """(batch, size, dim): sinusoids of the relative position, as the heads predict fractions."""
    cycles = torch.logspace(-2, 3, (dim + 1) // 2, base=2, device=lengths.device)  # per sequence
    angles = 2 * math.pi * midpoints(lengths, size)[..., None] * cycles
    return torch.cat([angles.sin(), angles.cos()], dim=-1)[..., :dim]
