"""Rewrites the matrix products of an image tower's graph in int8.

Weights have a scale for each row. Activations have one for each token, which is computed as the
graph runs, because a few tokens are hundreds of times as large as the rest. Channels that are large
in every token are evened out beforehand, as in SmoothQuant (Xiao et al., 2023).
"""

from collections import defaultdict
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from vidspan.core.spans import Floats
from vidspan.encoders.runtime.manifest import IMAGE_TOWER
from vidspan.encoders.runtime.openvino_runtime import import_openvino

_MIN_TOKENS = 16  # a product with fewer costs too little to gain from it
# Without VNNI, two products are added in 16 bits. Weights up to 127 overflow that too often.
_MAX_WEIGHT = 96
_GRAINS = 2, 5, 13, 37, 112  # cells along each side of a calibration image's layers of noise
_IMAGES, _TINY = 4, np.float32(1e-6)


def quantise(source: Path, target: Path) -> None:
    """Reads the image tower in one folder, and saves its int8 form in another."""
    openvino = import_openvino()
    graph = openvino.Core().read_model(source / IMAGE_TOWER)
    quantise_graph(graph)
    openvino.save_model(graph, target / IMAGE_TOWER, compress_to_fp16=False)


def quantise_graph(graph: Any) -> None:
    products = defaultdict(list)  # by their input, which queries, keys and values share
    for node in graph.get_ordered_ops():
        if _is_linear_layer(node):
            products[node.input_value(0)].append(node)
    # After the activation function, which channels are large depends on the image.
    calibrated = [
        x for x, nodes in products.items() if np.diff(_weights(nodes[0]).shape).item() <= 0
    ]
    statistics = dict(zip(calibrated, _calibrate(graph, calibrated), strict=True))
    for x, nodes in products.items():
        _rewrite(x, nodes, statistics.get(x))


def compress_weights(graph: Any) -> None:
    """Stores any graph's matrices in 8 bits. The runtime knows this form, and keeps them so."""
    openvino = import_openvino()
    ops = openvino.opset13
    for node in filter(_has_fixed_weights, graph.get_ordered_ops()):
        matrix = _weights(node)
        unit = np.abs(matrix).max(axis=1, keepdims=True) / 127 + _TINY**2
        levels = ops.constant((np.round(matrix / unit) + 128).astype(np.uint8))
        zero = ops.constant(np.full(unit.shape, 128, np.uint8))
        centred = ops.subtract(ops.convert(levels, np.float32), ops.convert(zero, np.float32))
        product = ops.matmul(node.input_value(0), ops.multiply(centred, unit), False, True)
        openvino.utils.replace_node(node, product)


def _has_fixed_weights(node: Any) -> bool:
    if node.get_type_name() != "MatMul" or node.get_attributes()["transpose_a"]:
        return False
    weights = node.input_value(1)
    return bool(weights.get_node().get_type_name() == "Constant" and len(weights.shape) == 2)


def _is_linear_layer(node: Any) -> bool:
    if not (_has_fixed_weights(node) and (x := node.input_value(0)).partial_shape.is_static):
        return False
    return bool(np.prod(x.shape[:-1]) >= _MIN_TOKENS)


def _weights(node: Any) -> Floats:
    """(outputs, inputs)."""
    weights: Floats = node.input_value(1).get_node().data
    return weights if node.get_attributes()["transpose_b"] else weights.T


def _calibrate(graph: Any, inputs: list[Any]) -> list[Floats]:
    """For each of these tensors, (2, channels): the mean, and the greatest distance from it."""
    if not inputs:
        return []
    openvino = import_openvino()
    probe = openvino.Model(inputs, graph.get_parameters())
    model = openvino.Core().compile_model(probe, "CPU", {"INFERENCE_PRECISION_HINT": "f32"})
    runs = [model([image]).to_tuple() for image in _noise(*graph.input().shape[1:3])]
    tokens = (np.reshape(each, (-1, each[0].shape[-1])) for each in zip(*runs, strict=True))
    return [np.array([x.mean(axis=0), np.abs(x - x.mean(axis=0)).max(axis=0)]) for x in tokens]


def _noise(height: int, width: int) -> NDArray[np.uint8]:
    """Generated images, (count, 1, height, width, 3). They excite the same channels as footage."""
    generator, total = np.random.default_rng(0), np.zeros((_IMAGES, 1, height, width, 3))
    for cells in _GRAINS:
        rows, columns = (np.arange(side) * cells // side for side in (height, width))
        layer = generator.normal(scale=cells**-0.5, size=(_IMAGES, 1, cells, cells, 3))
        total += layer[:, :, rows[:, None], columns]
    return (128 + 75 * total).clip(0, 255).astype(np.uint8)


def _rewrite(x: Any, nodes: list[Any], statistics: Floats | None) -> None:
    openvino = import_openvino()
    ops, matrices = openvino.opset13, list(map(_weights, nodes))
    mean, scale = np.zeros_like(matrices[0][0]), np.ones_like(matrices[0][0])
    if statistics is not None:
        mean, reach = statistics
        scale = np.sqrt((reach + _TINY) / (np.abs(np.vstack(matrices)).max(axis=0) + _TINY))
        x = ops.add(ops.multiply(x, 1 / scale), -mean / scale)
    low, high = (reduce(x, np.int64(-1), True) for reduce in (ops.reduce_min, ops.reduce_max))
    step = ops.maximum(ops.multiply(ops.subtract(high, low), np.float32(1 / 255)), _TINY)
    offset = ops.round(ops.divide(low, step))  # whole, so that 0, which is common, stays exact
    # OpenVINO's int8 matrix product is slower than float32 with AVX2, and its convolution nearly
    # twice as fast. So the tokens become a row of pixels: (1, channels, 1, tokens).
    row = ops.reshape(ops.subtract(ops.divide(x, step), offset), [1, 1, -1, len(mean)], False)
    limits = [np.float32(0), np.float32(255)] * 2
    levels = ops.fake_quantize(ops.transpose(row, [0, 3, 1, 2]), *limits, 256)
    for node, matrix in zip(nodes, matrices, strict=True):
        unit = np.abs(scaled := matrix * scale).max(axis=1, keepdims=True) / _MAX_WEIGHT + _TINY**2
        whole = np.round(scaled / unit)
        kernel = ops.convert(ops.constant(whole.astype(np.int8)[..., None, None]), np.float32)
        kernel = ops.multiply(kernel, unit[..., None, None])
        product = ops.convolution(levels, kernel, [1, 1], [0, 0], [0, 0], [1, 1])
        product = ops.reshape(ops.transpose(product, [0, 2, 3, 1]), list(node.shape), False)
        product = ops.add(product, ops.multiply(offset, (whole * unit).sum(axis=1)))
        openvino.utils.replace_node(node, ops.add(ops.multiply(product, step), matrix @ mean))
