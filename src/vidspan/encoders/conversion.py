"""Converts a transformers model for OpenVINO: `python -m vidspan.encoders.conversion FROM TO`.

This is a program of its own so that torch's memory is given back when it is done.
"""

import json
import math
from pathlib import Path
from typing import Any

import numpy as np
import torch

from vidspan.encoders.conversion_program import as_program, trace
from vidspan.encoders.manifest import PICTURE_TOWER, TEXT_TOWER, TEXT_WEIGHTS, TOKEN_TABLE, Manifest
from vidspan.encoders.openvino_runtime import import_openvino
from vidspan.encoders.references import REFERENCE_SENTENCES
from vidspan.encoders.towers import PictureTower, TextTower, is_siglip, load_model, load_tokenizer
from vidspan.encoders.vocabulary import save_tokenizer

_LONGEST_TEXT = 77  # tokens; models with room for hundreds were still trained on captions
_LARGE = 1024  # elements of a matrix of weights


def convert(source: Path, target: Path) -> None:
    model, tokenizer = load_model(source), load_tokenizer(source)
    manifest = _describe(source, model, tokenizer)
    manifest.save(target)
    openvino = import_openvino()

    picture = torch.zeros(1, manifest.picture_height, manifest.picture_width, 3, dtype=torch.uint8)
    graph = trace(PictureTower(model, manifest), [picture], [list(picture.shape)])
    _spell_out_gelu(graph)
    openvino.save_model(graph, target / PICTURE_TOWER, compress_to_fp16=False)

    text = tokenizer(
        list(REFERENCE_SENTENCES[:2]),
        padding="max_length",
        max_length=manifest.text_length,
        truncation=True,
        return_attention_mask=True,
        return_tensors="pt",
    )
    tower = TextTower(model)
    table = tower.take_token_table()
    np.save(target / TOKEN_TABLE, table.half().numpy())
    inputs = [table[text.input_ids], text.input_ids, text.attention_mask]
    graph = trace(tower, inputs, [[-1, *tensor.shape[1:]] for tensor in inputs])
    _move_weights_to_inputs(graph, target / TEXT_WEIGHTS)
    openvino.save_model(graph, target / TEXT_TOWER, compress_to_fp16=False)
    save_tokenizer(tokenizer.backend_tokenizer, target)


def _spell_out_gelu(graph: Any) -> None:
    """(1 + tanh u) / 2 is sigmoid 2u. With AVX2, OpenVINO's tanh takes a seventh of the time."""
    openvino = import_openvino()
    ops, slope = openvino.opset13, np.float32(2 * math.sqrt(2 / math.pi))
    for node in graph.get_ordered_ops():
        if node.get_type_name() == "Gelu" and node.get_attributes()["approximation_mode"] == "TANH":
            x = node.input_value(0)
            factor = ops.add(ops.multiply(ops.multiply(x, x), np.float32(0.044715) * slope), slope)
            openvino.utils.replace_node(node, ops.multiply(x, ops.sigmoid(ops.multiply(x, factor))))


def _move_weights_to_inputs(graph: Any, folder: Path) -> None:
    """Each large matrix gets a file, and an input of that name."""
    openvino = import_openvino()
    folder.mkdir(exist_ok=True)
    for number, node in enumerate(graph.get_ordered_ops()):
        if node.get_type_name() != "Constant" or node.get_element_type() != openvino.Type.f32:
            continue
        if node.data.ndim == 2 and node.data.size >= _LARGE:
            np.save(file := folder / f"{number}.npy", node.data)
            # Of no fixed size, or the runtime would first set aside memory for it.
            given = openvino.opset13.parameter([len(node.data), -1], np.float32)
            openvino.utils.replace_node(node, given)
            given.output(0).set_names({file.name})
            graph.add_parameters([given])


def _describe(source: Path, model: Any, tokenizer: Any) -> Manifest:
    config, processor = model.config, _picture_settings(source)
    size = getattr(config.vision_config, "image_size", None)
    if not isinstance(size, int):
        raise ValueError("it takes pictures of no fixed size")
    normalises = processor.get("do_normalize", True)
    return Manifest(
        picture_width=size,
        picture_height=size,
        crop=bool(processor.get("do_center_crop")),
        pixel_mean=processor["image_mean"] if normalises else [0.0] * 3,
        pixel_std=processor["image_std"] if normalises else [1.0] * 3,
        text_length=min(config.text_config.max_position_embeddings, _LONGEST_TEXT),
        pad_token=tokenizer.pad_token_id,
        lower_case=is_siglip(model),  # it was trained so, but its tokenizer does not say so
    )


def _picture_settings(source: Path) -> dict[str, Any]:
    for name in ("preprocessor_config.json", "processor_config.json"):
        if (source / name).exists():
            settings = json.loads((source / name).read_bytes())
            return dict(settings.get("image_processor", settings))
    raise ValueError("it has no preprocessor_config.json")


if __name__ == "__main__":
    as_program(convert)
