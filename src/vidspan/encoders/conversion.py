"""Converts a transformers model for OpenVINO: `python -m vidspan.encoders.conversion FROM TO`.

This is a program of its own so that torch's memory is given back when it is done. On failure its
last line of output is the cause.
"""

import json
import sys
from pathlib import Path
from typing import Any

import numpy as np
import torch

from vidspan.core.errors import reason
from vidspan.encoders.manifest import PICTURE_TOWER, TEXT_TOWER, TOKEN_TABLE, TOKENIZER, Manifest
from vidspan.encoders.openvino_runtime import import_openvino
from vidspan.encoders.references import REFERENCE_SENTENCES
from vidspan.encoders.towers import PictureTower, TextTower, is_siglip, load_model, load_tokenizer

_LONGEST_TEXT = 77  # tokens; models with room for hundreds were still trained on captions


def convert(source: Path, target: Path) -> None:
    model, tokenizer = load_model(source), load_tokenizer(source)
    manifest = _describe(source, model, tokenizer)
    manifest.save(target)
    tokenizer.backend_tokenizer.save(str(target / TOKENIZER), pretty=False)

    picture = torch.zeros(1, manifest.picture_height, manifest.picture_width, 3, dtype=torch.uint8)
    _save(PictureTower(model, manifest), [picture], [list(picture.shape)], target / PICTURE_TOWER)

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
    _save(tower, inputs, [[-1, *tensor.shape[1:]] for tensor in inputs], target / TEXT_TOWER)


def _save(
    tower: torch.nn.Module, examples: list[torch.Tensor], shapes: list[list[int]], path: Path
) -> None:
    openvino = import_openvino()
    with torch.no_grad():
        converted = openvino.convert_model(tower.eval(), example_input=examples, input=shapes)
    openvino.save_model(converted, path, compress_to_fp16=False)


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
    try:
        convert(Path(sys.argv[1]), Path(sys.argv[2]))
    except Exception as error:
        sys.exit(reason(error))
