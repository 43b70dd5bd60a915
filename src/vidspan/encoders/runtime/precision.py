"""Chooses the arithmetic in which a CPU encodes frames and queries."""

import platform

from vidspan.core.device import PRECISION_VARIABLE, requested_precision
from vidspan.core.errors import VidspanError
from vidspan.encoders.runtime.openvino_runtime import import_openvino


def cpu_precision(*, may_quantise: bool) -> str:
    """Returns "bf16", "int8" or "f32". Without `may_quantise`, int8 is used only on request."""
    if (requested := requested_precision()) == "bf16" and not has_bf16():
        raise VidspanError(f"{PRECISION_VARIABLE} is bf16, which this CPU lacks. Unset it.")
    if requested != "auto":
        return requested
    if may_quantise and has_checked_int8():
        return "int8"
    return "bf16" if has_bf16() else "f32"


def has_bf16() -> bool:
    return "BF16" in import_openvino().Core().get_property("CPU", "OPTIMIZATION_CAPABILITIES")


def has_checked_int8() -> bool:
    """Whether this is a processor whose int8 kernels were checked."""
    return platform.machine() in ("x86_64", "AMD64")
