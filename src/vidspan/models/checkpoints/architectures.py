"""The trainable models, by the names that recipes and checkpoints use."""

from collections.abc import Callable
from typing import Any, NamedTuple

from torch import nn

from vidspan.core.errors import VidspanError, excerpt
from vidspan.core.settings import Settings
from vidspan.models.demaformer.loss import DemaFormerLoss
from vidspan.models.demaformer.model import DemaFormer
from vidspan.models.demaformer.settings import DemaFormerLossSettings, DemaFormerSettings
from vidspan.models.msdetr.loss import MSDETRLoss
from vidspan.models.msdetr.model import MSDETR
from vidspan.models.msdetr.settings import MSDETRLossSettings, MSDETRSettings
from vidspan.models.network import Network


class Architecture(NamedTuple):
    network: Callable[..., Network]  # takes `widths` and `settings`
    settings: type[Settings]
    loss: Callable[[Any], nn.Module]
    loss_settings: type[Settings]


ARCHITECTURES = {
    "demaformer": Architecture(
        DemaFormer, DemaFormerSettings, DemaFormerLoss, DemaFormerLossSettings
    ),
    "msdetr": Architecture(MSDETR, MSDETRSettings, MSDETRLoss, MSDETRLossSettings),
}


def architecture(name: object) -> Architecture:
    if not isinstance(name, str) or name not in ARCHITECTURES:
        raise VidspanError(f"model.name is {excerpt(name)}. Try: {', '.join(ARCHITECTURES)}.")
    return ARCHITECTURES[name]
