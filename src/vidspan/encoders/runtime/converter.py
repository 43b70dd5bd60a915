"""Helpers for the subprocesses that convert models for OpenVINO."""

import math
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import torch

from vidspan.core.errors import reason
from vidspan.encoders.runtime.openvino_runtime import import_openvino


def trace(module: torch.nn.Module, examples: list[torch.Tensor], shapes: list[list[int]]) -> Any:
    with torch.no_grad():
        return import_openvino().convert_model(module.eval(), example_input=examples, input=shapes)


def rewrite_gelu(graph: Any) -> None:
    """Rewrites (1 + tanh u) / 2 as sigmoid 2u: with AVX2, tanh takes a seventh of the time."""
    openvino = import_openvino()
    ops, slope = openvino.opset13, np.float32(2 * math.sqrt(2 / math.pi))
    for node in graph.get_ordered_ops():
        if node.get_type_name() == "Gelu" and node.get_attributes()["approximation_mode"] == "TANH":
            x = node.input_value(0)
            factor = ops.add(ops.multiply(ops.multiply(x, x), np.float32(0.044715) * slope), slope)
            openvino.utils.replace_node(node, ops.multiply(x, ops.sigmoid(ops.multiply(x, factor))))


def run_as_program(convert: Callable[[Path, Path], None]) -> None:
    """Runs `convert` on the two folders in argv. On failure, stderr's last line is the cause."""
    try:
        convert(Path(sys.argv[1]), Path(sys.argv[2]))
    except Exception as error:
        sys.exit(reason(error))
