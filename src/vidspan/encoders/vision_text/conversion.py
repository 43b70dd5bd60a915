"""Converts a CLIP-like model for OpenVINO. Its arguments are the source and target folders.

It runs as a subprocess so that torch's memory is freed afterwards.
"""

import json
from pathlib import Path
from typing import Any

import numpy as np
import torch

from vidspan.encoders.runtime import manifest
from vidspan.encoders.runtime.converter import rewrite_gelu, run_as_program, trace
from vidspan.encoders.runtime.openvino_runtime import import_openvino
from vidspan.encoders.runtime.pretrained import load_tokenizer
from vidspan.encoders.vision_text.references import REFERENCE_SENTENCES
from vidspan.encoders.vision_text.towers import ImageTower, TextTower, is_siglip, load_model
from vidspan.encoders.vision_text.vocabulary import save_tokenizer

_MAX_TOKENS = 77  # models with room for hundreds were still trained on captions
_MIN_MATRIX_SIZE = 1024  # elements; smaller weights stay in the graph


def convert(source: Path, target: Path) -> None:
    model, tokenizer = load_model(source), load_tokenizer(source)
    settings = _build_manifest(source, model, tokenizer)
    settings.save(target)
    openvino = import_openvino()

    image = torch.zeros(1, settings.picture_height, settings.picture_width, 3, dtype=torch.uint8)
    graph = trace(ImageTower(model, settings), [image], [list(image.shape)])
    rewrite_gelu(graph)
    openvino.save_model(graph, target / manifest.IMAGE_TOWER, compress_to_fp16=False)

    text = tokenizer(
        list(REFERENCE_SENTENCES[:2]),
        padding="max_length",
        max_length=settings.text_length,
        truncation=True,
        return_attention_mask=True,
        return_tensors="pt",
    )
    tower = TextTower(model)
    table = tower.take_token_table()
    np.save(target / manifest.TOKEN_TABLE, table.half().numpy())
    inputs = [table[text.input_ids], text.input_ids, text.attention_mask]
    graph = trace(tower, inputs, [[-1, *tensor.shape[1:]] for tensor in inputs])
    _move_weights_to_inputs(graph, target / manifest.TEXT_WEIGHTS)
    openvino.save_model(graph, target / manifest.TEXT_TOWER, compress_to_fp16=False)
    save_tokenizer(tokenizer.backend_tokenizer, target)


def _move_weights_to_inputs(graph: Any, folder: Path) -> None:
    """Replaces each large weight matrix with an input, and saves it in a file of that name."""
    openvino = import_openvino()
    folder.mkdir(exist_ok=True)
    for number, node in enumerate(graph.get_ordered_ops()):
        if node.get_type_name() != "Constant" or node.get_element_type() != openvino.Type.f32:
            continue
        if node.data.ndim == 2 and node.data.size >= _MIN_MATRIX_SIZE:
            np.save(file := folder / f"{number}.npy", node.data)
            # A dynamic shape, or the runtime would preallocate memory for it.
            parameter = openvino.opset13.parameter([len(node.data), -1], np.float32)
            openvino.utils.replace_node(node, parameter)
            parameter.output(0).set_names({file.name})
            graph.add_parameters([parameter])


def _build_manifest(source: Path, model: Any, tokenizer: Any) -> manifest.Manifest:
    config, processor = model.config, _image_settings(source)
    size = getattr(config.vision_config, "image_size", None)
    if not isinstance(size, int):
        raise ValueError("it has no fixed image size")
    normalises = processor.get("do_normalize", True)
    return manifest.Manifest(
        picture_width=size,
        picture_height=size,
        crop=bool(processor.get("do_center_crop")),
        pixel_mean=processor["image_mean"] if normalises else [0.0] * 3,
        pixel_std=processor["image_std"] if normalises else [1.0] * 3,
        text_length=min(config.text_config.max_position_embeddings, _MAX_TOKENS),
        pad_token=tokenizer.pad_token_id,
        lower_case=is_siglip(model),  # it was trained so, but its tokenizer does not say so
    )


def _image_settings(source: Path) -> dict[str, Any]:
    for name in ("preprocessor_config.json", "processor_config.json"):
        if (source / name).exists():
            settings = json.loads((source / name).read_bytes())
            return dict(settings.get("image_processor", settings))
    raise ValueError("it has no preprocessor_config.json")


if __name__ == "__main__":
    run_as_program(convert)
