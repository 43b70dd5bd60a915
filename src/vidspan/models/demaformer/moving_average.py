"""The damped exponential moving average (Eq. 2): a causal convolution with the kernel decay^k."""

import torch
from torch import Tensor
from torch.nn import functional


def moving_average(inputs: Tensor, weight: Tensor, damping: Tensor | None) -> Tensor:
    """Averages (batch, length, dim), given the logits of alpha and delta. No damping is delta 1."""
    # 1 - ad = (1 - a) + a (1 - d). Summed as logarithms, it neither rounds to 0 nor overflows.
    log_decay = functional.logsigmoid(-weight)
    if damping is not None:
        undamped = functional.logsigmoid(weight) + functional.logsigmoid(-damping)
        log_decay = torch.logaddexp(log_decay, undamped)
    # In the parameters' type, which stays float32 under mixed precision.
    signal = (inputs * weight.sigmoid()).mT
    _, dim, length = map(int, signal.shape)
    kernel = (log_decay[:, None] * torch.arange(length, device=log_decay.device)).exp()
    if torch.jit.is_tracing():  # type: ignore[attr-defined,no-untyped-call]
        # For OpenVINO, where the shipped network takes nearly three times as long with an FFT.
        padded = functional.pad(signal, (length - 1, 0))
        return functional.conv1d(padded, kernel.flip(-1)[:, None], groups=dim).mT
    size = 1 << (2 * length - 2).bit_length()  # long enough not to wrap around
    spectrum = torch.fft.rfft(signal, size) * torch.fft.rfft(kernel, size)
    averaged: Tensor = torch.fft.irfft(spectrum, size)
    return averaged[..., :length].mT
