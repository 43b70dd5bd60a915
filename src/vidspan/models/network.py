"""The inputs and outputs of trainable models. Times are fractions of a video's duration."""

from dataclasses import dataclass
from typing import NamedTuple

from torch import Tensor, nn

UNLABELLED = -1.0  # a clip's saliency, if it may or may not match. No loss counts such a clip.


@dataclass(frozen=True)
class Widths:
    """The dimensions of the input features."""

    video: int
    text: int
    audio: int = 0  # 0 for a model without audio
    vocabulary: int = 0  # the number of classes in `Inputs.words`; 0 if there are none


class Inputs(NamedTuple):
    """A batch. Clips divide a video evenly. Padding comes last, and may be any finite values."""

    video: Tensor  # (batch, clips, widths.video)
    video_lengths: Tensor  # (batch,)
    text: Tensor  # (batch, tokens, widths.text)
    text_lengths: Tensor  # (batch,)
    audio: Tensor | None = None  # (batch, clips, widths.audio)
    words: Tensor | None = None  # (batch, tokens): each token's class, for training only


class Targets(NamedTuple):
    windows: Tensor  # (batch, windows, 2): start and end
    window_counts: Tensor  # (batch,); may be 0
    saliency: Tensor  # (batch, clips), from 0 to 1, or `UNLABELLED`

    def is_labelled_at(self, times: Tensor) -> Tensor:
        """Whether anyone has said what is at these times, (batch, ...), of unpadded videos."""
        clips = (times * self.saliency.shape[1]).long().clamp(0, self.saliency.shape[1] - 1)
        return (self.saliency.gather(1, clips.flatten(1)) != UNLABELLED).view(times.shape)


@dataclass(frozen=True, eq=False)
class Outputs:
    """A model's predictions. Subclasses add what their loss needs."""

    spans: Tensor  # (batch, candidates, 2): start and end, which may lie outside the video
    scores: Tensor  # (batch, candidates) logits; minus infinity for padding
    saliency: Tensor  # (batch, clips) logits
    representations: Tensor  # (batch, clips, dim): clip states, conditioned on the query
    earlier_spans: Tensor | None  # (steps, batch, candidates, 2), if the spans were refined


class Network(nn.Module):
    """A trainable model, whose `forward` takes `Inputs` and returns `Outputs`."""

    width: int  # the hidden size of `Outputs.representations`
    nms: float = 1.0  # predicted spans may overlap by up to this IoU
