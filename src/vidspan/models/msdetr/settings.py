"""MS-DETR's settings. Defaults are the paper's; `docs/internals/msdetr.md` sources the rest."""

from typing import Annotated, Self

from pydantic import Field, NonNegativeFloat, PositiveInt, model_validator

from vidspan.core.settings import Dropout, Settings, Share
from vidspan.models.layers import check_heads


class MSDETRSettings(Settings):
    width: PositiveInt = 512
    heads: PositiveInt = 16
    dropout: Dropout = 0.1
    input_dropout: Dropout = 0.0
    frames: PositiveInt = 512  # N: every video is resampled to this
    max_tokens: PositiveInt = 100
    # A letter for each layer. R halves the video and reduces its keys, and B does neither.
    encoder: Annotated[str, Field(pattern="^[RB]+$")] = "RRBBB"
    # The key reduction ratio of each R layer in turn. The last repeats for any further ones.
    reductions: Annotated[tuple[PositiveInt, ...], Field(min_length=1)] = (4, 2)
    multi_scale: bool = True  # false takes RoI features from the last layer alone
    masked_words: Share = 0.15  # 0 leaves out the masked-word head, and so its loss
    decoder_layers: PositiveInt = 5
    highlight: bool = True  # false is plain cross-attention
    templates: PositiveInt = 30
    groups: PositiveInt = 2  # of templates, with the main one
    roi_bins: PositiveInt = 32

    def reduction(self, layer: int) -> int | None:
        """The layer's key reduction ratio, or None for a B layer."""
        earlier = self.encoder[:layer].count("R")
        ratio = self.reductions[min(earlier, len(self.reductions) - 1)]
        return ratio if self.encoder[layer] == "R" else None

    def scales(self) -> list[int]:
        """The layers whose outputs give RoI features: each R layer, and the last."""
        halving = [i for i, kind in enumerate(self.encoder[:-1]) if kind == "R"]
        return [*(halving if self.multi_scale else []), len(self.encoder) - 1]

    @model_validator(mode="after")
    def _check(self) -> Self:
        check_heads(self.width, self.heads)
        for layer in range(len(self.encoder)):
            unit = 2 ** self.encoder[: layer + 1].count("R") * (self.reduction(layer) or 1)
            if self.frames % unit:
                raise ValueError(f"frames ({self.frames}) must be a multiple of {unit}")
        return self


class MSDETRLossSettings(Settings):
    span: NonNegativeFloat = 10.0
    masked_word: NonNegativeFloat = 0.075
    iou: NonNegativeFloat = 5.0
    l1: NonNegativeFloat = 1.0
    truncate_below: Share = 0.7  # theta
