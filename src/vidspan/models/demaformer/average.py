"""The damped exponential moving average (Eq. 2), in the form that suits the hardware."""

from itertools import pairwise
from typing import Any

import torch
from torch import Tensor
from torch.nn import functional

_LONGEST_SCAN = 512  # steps; beyond, the loop's overhead and its rounding add up
_LEAST_SCANNED = 1024  # numbers in one step


def moving_average(inputs: Tensor, weight: Tensor, damping: Tensor | None) -> Tensor:
    """Of (batch, length, width), from the logits of alpha and delta. No damping is delta 1."""
    # 1 - ad = (1 - a) + a (1 - d). Summed as logarithms, it neither rounds to 0 nor overflows.
    log_decay = functional.logsigmoid(-weight)
    if damping is not None:
        undamped = functional.logsigmoid(weight) + functional.logsigmoid(-damping)
        log_decay = torch.logaddexp(log_decay, undamped)
    # In the parameters' type, which stays float32 under mixed precision.
    weighted = inputs * weight.sigmoid()
    batch, length, width = inputs.shape
    if torch.jit.is_tracing():  # type: ignore[attr-defined,no-untyped-call]
        return by_convolution(weighted, log_decay)
    if inputs.is_cpu and length <= _LONGEST_SCAN and batch * width >= _LEAST_SCANNED:
        return by_scan(weighted, log_decay)
    return by_fft(weighted, log_decay)


def by_fft(inputs: Tensor, log_decay: Tensor) -> Tensor:
    """The recurrence is a causal convolution with the kernel decay^k."""
    length = inputs.shape[1]
    kernel = _kernel(log_decay, length)
    size = 1 << (2 * length - 2).bit_length()  # long enough not to wrap round
    spectrum = torch.fft.rfft(inputs.mT, size) * torch.fft.rfft(kernel, size)
    averaged: Tensor = torch.fft.irfft(spectrum, size)
    return averaged[..., :length].mT


def by_convolution(inputs: Tensor, log_decay: Tensor) -> Tensor:
    """For short sequences in other runtimes, which have neither of the other two forms."""
    _, length, width = map(int, inputs.shape)
    kernel = _kernel(log_decay, length).flip(-1)[:, None]
    return functional.conv1d(functional.pad(inputs.mT, (length - 1, 0)), kernel, groups=width).mT


def _kernel(log_decay: Tensor, length: int) -> Tensor:
    return (log_decay[:, None] * torch.arange(length, device=log_decay.device)).exp()


def by_scan(inputs: Tensor, log_decay: Tensor) -> Tensor:
    """The recurrence itself, in place. On a processor this beats the FFT's many passes."""
    averaged: Tensor = _Scan.apply(inputs, log_decay.exp(), False)  # type: ignore[no-untyped-call]
    return averaged


class _Scan(torch.autograd.Function):
    """Its gradient is the same recurrence, run in the other direction."""

    generate_vmap_rule = True

    @staticmethod
    def forward(inputs: Tensor, decay: Tensor, backwards: bool) -> Tensor:
        states = inputs.clone()
        steps = states.unbind(1)
        for before, step in pairwise(steps[::-1] if backwards else steps):
            step.addcmul_(before, decay)
        return states

    @staticmethod
    def setup_context(context: Any, given: tuple[Tensor, Tensor, bool], states: Tensor) -> None:
        _, decay, context.backwards = given
        context.save_for_backward(states, decay)

    @staticmethod
    def backward(context: Any, gradient: Tensor) -> tuple[Tensor, Tensor, None]:
        states, decay = context.saved_tensors
        carried = _Scan.apply(gradient, decay, not context.backwards)  # type: ignore[no-untyped-call]
        earlier, later = (carried, states) if context.backwards else (states, carried)
        return carried, (earlier[:, :-1] * later[:, 1:]).sum(dim=(0, 1)), None
