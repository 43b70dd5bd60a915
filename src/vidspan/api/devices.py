"""Checks the requested device before any work."""

from vidspan.core.device import requested_device


def check_device() -> None:
    if requested_device() not in ("auto", "cpu"):
        from vidspan.encoders.runtime.devices import find_gpu  # imports torch

        find_gpu()
