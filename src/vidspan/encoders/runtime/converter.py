"""Helpers for the subprocesses that convert models for OpenVINO."""

import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

import torch

from vidspan.core.errors import reason
from vidspan.encoders.runtime.openvino_runtime import import_openvino


def trace(module: torch.nn.Module, examples: list[torch.Tensor], shapes: list[list[int]]) -> Any:
    with torch.no_grad():
        return import_openvino().convert_model(module.eval(), example_input=examples, input=shapes)


def run_as_program(convert: Callable[[Path, Path], None]) -> None:
    """Runs `convert` on the two folders in argv. On failure, stderr's last line is the cause."""
    try:
        convert(Path(sys.argv[1]), Path(sys.argv[2]))
    except Exception as error:
        sys.exit(reason(error))
