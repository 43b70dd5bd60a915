"""The network (Eq. 13 to 22)."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import torch
from torch import Tensor, nn
from torch.nn import functional

from vidspan.models.demaformer.attention import DemaAttention
from vidspan.models.demaformer.settings import DemaFormerSettings
from vidspan.models.layers import AddAndNorm, Dropout, feed_forward
from vidspan.models.network import (
    Inputs,
    Network,
    Outputs,
    Widths,
    from_centre,
    midpoints,
    rows_at,
    within,
)

_FIRST_WIDTH_LOGIT = -1.0  # about a quarter of the video


@dataclass(frozen=True, eq=False)
class DemaFormerOutputs(Outputs):
    centres: Tensor | None  # (batch, clips), like the next two; None without that head
    widths: Tensor | None
    offsets: Tensor | None
    encoded_video: Tensor  # (batch, clips, width)
    encode_text: Callable[[], Tensor]  # gives (batch, tokens, width); only cosine energies need it
    salience_head: nn.Linear  # the energy-based loss applies it to its negatives


class DemaFormer(Network):
    """Every clip proposes a moment, and its salience ranks it."""

    def __init__(self, widths: Widths, settings: DemaFormerSettings | None = None) -> None:
        super().__init__()
        settings = settings or DemaFormerSettings()
        width, self.nms, self.has_positions = settings.width, settings.nms, settings.positions
        self.width = width
        self.video = _projection(widths.video, settings.video_dropout, settings)
        self.text = _projection(widths.text, settings.text_dropout, settings)
        self.sound = SoundFusion(widths.audio, settings) if widths.audio else None
        self.modalities = nn.Parameter(0.02 * torch.randn(2, width))
        self.encoder = nn.ModuleList(Layer(settings) for _ in range(settings.encoder_layers))
        self.decoder = nn.ModuleList(Layer(settings) for _ in range(settings.decoder_layers))
        self.salience = nn.Linear(width, 1)
        # Centre, width and offset.
        self.moment = nn.Linear(width, 2 + settings.offset) if settings.moments else None
        # At full strength, pictures would drown their positions in the first epochs.
        gains = {self.salience: 0.1, self.moment: 0.1, self.video[2]: 0.3}
        for module in self.modules():
            if isinstance(module, nn.Linear):
                nn.init.xavier_uniform_(module.weight, gain=gains.get(module, 1.0))

    def forward(self, inputs: Inputs) -> DemaFormerOutputs:
        lengths, clips = inputs.video_lengths, inputs.video.shape[1]
        is_clip = within(lengths, clips)
        video = self.video(inputs.video)
        if self.sound is not None and inputs.audio is not None:
            video = self.sound(video, inputs.audio, is_clip)
        encoded_video, encode_text = self._encode(video, self.text(inputs.text), inputs)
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
                # A clip's moment starts out round that clip, so its position need not be learnt.
                centres = (raw[0] + times.logit(eps=0.1)).sigmoid()
                widths = (raw[1] + _FIRST_WIDTH_LOGIT).sigmoid()
                offsets = raw[2] / lengths[:, None] if len(raw) == 3 else None  # from clips
                spans = from_centre(centres if offsets is None else centres + offsets, widths)
        return DemaFormerOutputs(
            spans=spans,
            scores=salience.masked_fill(~is_clip, -math.inf),
            saliency=salience,
            representations=decoded,
            earlier_spans=None,
            centres=centres,
            widths=widths,
            offsets=offsets,
            encoded_video=encoded_video,
            encode_text=encode_text,
            salience_head=self.salience,
        )

    def _encode(
        self, video: Tensor, text: Tensor, inputs: Inputs
    ) -> tuple[Tensor, Callable[[], Tensor]]:
        """Eq. 14 to 17. Each query follows its video directly, so no padding enters the average."""
        (_, clips, width), tokens = video.shape, text.shape[1]
        lengths = inputs.video_lengths[:, None]
        if self.has_positions:
            video = video + _positions(inputs.video_lengths, clips, width)
        video = video + self.modalities[0]
        text = text + _positions(inputs.text_lengths, tokens, width) + self.modalities[1]
        place = torch.arange(clips + tokens, device=video.device)
        source = torch.where(place < lengths, place, place - lengths + clips)
        packed = rows_at(torch.cat([video, text], dim=1), source.clamp(max=clips + tokens - 1))
        is_real = within(inputs.video_lengths + inputs.text_lengths, clips + tokens)
        *earlier, last = self.encoder
        for layer in earlier:
            packed = layer(packed, is_real)
        encode_text = partial(_rows_after, last, packed, is_real, lengths + place[:tokens])
        return last(packed, is_real, clips), encode_text


class SoundFusion(nn.Module):
    """Eq. 13: the sound decides which pictures are added to each."""

    def __init__(self, audio_width: int, settings: DemaFormerSettings) -> None:
        super().__init__()
        self.audio = _projection(audio_width, settings.video_dropout, settings)
        self.norm = nn.LayerNorm(settings.width)

    def forward(self, video: Tensor, audio: Tensor, is_clip: Tensor) -> Tensor:
        attended = functional.scaled_dot_product_attention(
            self.audio(audio), video, video, attn_mask=is_clip[:, None]
        )
        fused: Tensor = self.norm(video + attended)
        return fused


class Layer(nn.Module):
    """Eq. 15 and 16 in the encoder, and Eq. 18 and 19 in the decoder."""

    def __init__(self, settings: DemaFormerSettings) -> None:
        super().__init__()
        width = settings.width
        self.attention, self.norm = DemaAttention(settings), nn.LayerNorm(width)
        self.feed_forward = feed_forward(width, 4 * width, width, nn.ReLU())
        self.add = AddAndNorm(width, settings.dropout)

    def forward(self, inputs: Tensor, is_real: Tensor, count: int | None = None) -> Tensor:
        hidden = self.norm(self.attention(inputs, is_real, count))
        outputs: Tensor = self.add(hidden, self.feed_forward(hidden))
        return outputs


def _rows_after(layer: nn.Module, inputs: Tensor, is_real: Tensor, positions: Tensor) -> Tensor:
    return rows_at(layer(inputs, is_real), positions)


def _projection(inputs: int, dropout: float, settings: DemaFormerSettings) -> nn.Sequential:
    return nn.Sequential(
        nn.LayerNorm(inputs, elementwise_affine=False),  # the linear layer can do the scaling
        Dropout(dropout),
        nn.Linear(inputs, settings.width),
        Dropout(settings.dropout),
    )


def _positions(lengths: Tensor, size: int, width: int) -> Tensor:
    """(batch, size, width): sinusoids of the relative position, as the heads predict fractions."""
    cycles = torch.logspace(-2, 3, (width + 1) // 2, base=2, device=lengths.device)  # per sequence
    angles = 2 * math.pi * midpoints(lengths, size)[..., None] * cycles
    return torch.cat([angles.sin(), angles.cos()], dim=-1)[..., :width]
