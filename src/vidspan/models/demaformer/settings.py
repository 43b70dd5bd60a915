"""DemaFormer's settings. Defaults are the paper's, or the nearest that train where those fail."""

from typing import Literal, Self

from pydantic import NonNegativeFloat, NonNegativeInt, PositiveFloat, PositiveInt, model_validator

from vidspan.core.settings import Dropout, Settings, Share
from vidspan.models.layers import check_heads


class DemaFormerSettings(Settings):
    width: PositiveInt = 256
    heads: PositiveInt = 8
    encoder_layers: NonNegativeInt = 2
    decoder_layers: NonNegativeInt = 2
    dropout: Dropout = 0.1
    video_dropout: Dropout = 0.5  # of the video and audio features
    text_dropout: Dropout = 0.3
    positions: bool = True  # false leaves the order of clips to the moving average alone
    ema: Literal["damped", "undamped", "off"] = "damped"
    activation: Literal["silu", "tanh", "relu", "gelu"] = "silu"
    moments: bool = True  # false leaves only the salience head, for highlight detection
    offset: bool = True  # false leaves out the offset head, and so its loss
    nms: Share = 0.7
    matcher: NonNegativeInt = 0  # its hidden size; 0 leaves it out, as the paper does
    voting: Share = 0.0  # predictions that overlap by more than this IoU are averaged; 0 is off

    @model_validator(mode="after")
    def _check(self) -> Self:
        check_heads(self.width, self.heads)
        return self


class DemaFormerLossSettings(Settings):
    matching: Literal["corrected", "printed"] = "corrected"  # the reading of Eq. 30
    salience: NonNegativeFloat = 1.0
    salience_target: Literal["rating", "iou"] = "rating"  # or the IoU of the clip's predicted span
    centre: NonNegativeFloat = 1 / 3  # λ1
    width: NonNegativeFloat = 1 / 3  # λ2
    offset: NonNegativeFloat = 1 / 3  # λ3
    iou: NonNegativeFloat = 0.0  # of 1 - IoU, which the paper does not have
    match: NonNegativeFloat = 2.0  # of the matcher's loss, if there is a matcher
    ebm: NonNegativeFloat = 0.1  # λ_NLL
    energy: Literal["salience", "elementwise-cosine", "pooled-cosine"] = "salience"
    energy_penalty: NonNegativeFloat = 0.1  # on squared energies, which bounds Eq. 29
    positive_from: Share = 1.0  # rho, on the scale of `Targets.saliency`
    langevin_steps: PositiveInt = 100  # K
    langevin_variance: PositiveFloat = 0.1  # gamma
    least_negative_weight: Share = 0.1  # alpha_min
