"""Detecting the devices and precisions that PyTorch can use."""

import re
from functools import cache

import torch

from vidspan.core.device import requested_device
from vidspan.core.errors import VidspanError, warn


def find_gpu() -> str | None:
    """The GPU to use, if any. It is an error if one that was asked for cannot be used."""
    return _gpu_for(requested_device())


@cache  # so that it warns once
def _gpu_for(requested: str) -> str | None:
    if requested in ("auto", "cuda") and torch.cuda.is_available():
        if not (problem := _cuda_problem()):
            return "cuda"
        if requested == "cuda":
            raise VidspanError(f"{problem} Install a build that does, or use --device cpu.")
        warn(f"{problem} The CPU is used instead.")
        return None
    if requested in ("auto", "mps") and torch.backends.mps.is_available():
        return "mps"
    if requested in ("cuda", "mps"):
        raise VidspanError(
            f"The device is {requested}, but PyTorch {torch.__version__} finds no such GPU. "
            "Install a build and a driver for it, or use --device cpu."
        )
    return None


def _cuda_problem() -> str | None:
    """PyTorch calls a card available even if this build has no kernels for it."""
    built = re.findall(r"(sm|compute)_(\d+)(\d)", " ".join(torch.cuda.get_arch_list()))
    card = torch.cuda.get_device_capability()
    # A binary runs on later cards of its major version, and PTX ("compute") on any later card.
    if not built or any(  # a ROCm build lists other names
        (int(major), int(minor)) <= card and (kind == "compute" or int(major) == card[0])
        for kind, major, minor in built
    ):
        return None
    return (
        f"PyTorch {torch.__version__} does not support the {torch.cuda.get_device_name()} "
        f"(compute capability {card[0]}.{card[1]})."
    )


def has_bf16(device: str) -> bool:
    """Whether the device supports bf16 natively. Emulation is slower than float32."""
    if device == "cpu":
        capabilities = torch.cpu.get_capabilities()
        return any(capabilities.get(name) for name in ("avx512_bf16", "amx_bf16"))
    is_cuda = device == "cuda" and torch.cuda.is_available()
    return is_cuda and torch.cuda.is_bf16_supported(including_emulation=False)
