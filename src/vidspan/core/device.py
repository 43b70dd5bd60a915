"""The device and precision that the user asks for: in the environment, so child processes see."""

import os

from vidspan.core.errors import VidspanError, excerpt

VARIABLE = "VIDSPAN_DEVICE"
DEVICES = ("auto", "cpu", "cuda", "mps")
PRECISION_VARIABLE = "VIDSPAN_PRECISION"


def requested_device() -> str:
    return _choice(VARIABLE, DEVICES)


def requested_precision() -> str:
    return _choice(PRECISION_VARIABLE, ("auto", "f32", "bf16", "int8"))


def _choice(variable: str, choices: tuple[str, ...]) -> str:
    if (value := os.environ.get(variable, "").strip().lower() or "auto") not in choices:
        raise VidspanError(f"{variable} is {excerpt(value)}. Give one of {', '.join(choices)}.")
    return value
