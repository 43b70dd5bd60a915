"""DemaFormer and MS-DETR with their losses, as torch modules. See `docs/guides/modules.md`."""

from vidspan.models.demaformer.loss import DemaFormerLoss
from vidspan.models.demaformer.model import DemaFormer
from vidspan.models.demaformer.settings import DemaFormerLossSettings, DemaFormerSettings
from vidspan.models.msdetr.loss import MSDETRLoss
from vidspan.models.msdetr.model import MSDETR
from vidspan.models.msdetr.settings import MSDETRLossSettings, MSDETRSettings
from vidspan.models.network import Inputs, Outputs, Targets, Widths

__all__ = [
    "MSDETR",
    "DemaFormer",
    "DemaFormerLoss",
    "DemaFormerLossSettings",
    "DemaFormerSettings",
    "Inputs",
    "MSDETRLoss",
    "MSDETRLossSettings",
    "MSDETRSettings",
    "Outputs",
    "Targets",
    "Widths",
]
