"""Detecting the devices and precisions that PyTorch can use."""

import torch


def find_gpu() -> str | None:
    if torch.cuda.is_available():
        return "cuda"
    return "mps" if torch.backends.mps.is_available() else None


def has_bf16(device: str) -> bool:
    """Whether the device supports bf16 natively. Emulation is slower than float32."""
    if device == "cpu":
        capabilities = torch.cpu.get_capabilities()
        return any(capabilities.get(name) for name in ("avx512_bf16", "amx_bf16"))
    is_cuda = device == "cuda" and torch.cuda.is_available()
    return is_cuda and torch.cuda.is_bf16_supported(including_emulation=False)
