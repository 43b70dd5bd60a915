"""The device that the user asks for. It is kept in the environment, which child processes get."""

import os

from vidspan.core.errors import VidspanError, excerpt

VARIABLE = "VIDSPAN_DEVICE"
DEVICES = ("auto", "cpu", "cuda", "mps")


def requested_device() -> str:
    if (device := os.environ.get(VARIABLE, "").strip().lower() or "auto") not in DEVICES:
        raise VidspanError(f"{VARIABLE} is {excerpt(device)}. Give one of {', '.join(DEVICES)}.")
    return device
