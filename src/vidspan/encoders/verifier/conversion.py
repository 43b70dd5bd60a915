"""Converts SmolVLM2 for OpenVINO. Like `vision_text.conversion`, a subprocess."""

import shutil
from pathlib import Path
from typing import Any

import numpy as np
import torch
import transformers
from torch import Tensor, nn

from vidspan.encoders.runtime.converter import rewrite_gelu, run_as_program, trace
from vidspan.encoders.runtime.manifest import IMAGE_TOWER, TEXT_TOWER, TOKEN_TABLE, TOKENIZER
from vidspan.encoders.runtime.openvino_runtime import import_openvino
from vidspan.encoders.runtime.precision import has_checked_int8
from vidspan.encoders.runtime.pretrained import load_pretrained, load_tokenizer
from vidspan.encoders.runtime.quantisation import compress_weights, quantise_graph


class _Vision(nn.Module):
    def __init__(self, model: Any) -> None:
        super().__init__()
        self.tower, self.connector = model.model.vision_model, model.model.connector

    def forward(self, images: Tensor) -> Tensor:
        """Turns a uint8 image into tokens: (1, side, side, 3) -> (1, 64, dim)."""
        pixels = images.permute(0, 3, 1, 2).float() / 127.5 - 1
        # The tower's own `forward` looks up positions for padded images, which cannot be traced.
        embeddings = self.tower.embeddings
        patches = embeddings.patch_embedding(pixels).flatten(2).transpose(1, 2)
        states = self.tower.encoder(inputs_embeds=patches + embeddings.position_embedding.weight)
        tokens: Tensor = self.connector(self.tower.post_layernorm(states.last_hidden_state))
        return tokens


class _Language(nn.Module):
    """The language model with one output in place of its vocabulary."""

    def __init__(self, model: Any, yes: int, no: int) -> None:
        super().__init__()
        self.decoder = model.model.text_model
        self.yes_less_no = model.lm_head.weight[yes] - model.lm_head.weight[no]

    def forward(self, vectors: Tensor) -> Tensor:
        """The log-odds that the next token is "Yes" and not "No": (1, length, dim) -> (1,)."""
        positions = torch.arange(vectors.shape[1])
        rotation = self.decoder.rotary_emb(vectors, positions[None])
        causal = torch.where(positions[:, None] >= positions, 0.0, -1e4)[None, None]
        for layer in self.decoder.layers:
            vectors = layer(vectors, attention_mask=causal, position_embeddings=rotation)
        log_odds: Tensor = (self.decoder.norm(vectors[:, -1]) * self.yes_less_no).sum(dim=1)
        return log_odds


def convert(source: Path, target: Path) -> None:
    model = load_pretrained(source, model_class=transformers.AutoModelForImageTextToText)
    openvino = import_openvino()

    side = model.config.vision_config.image_size
    image = torch.zeros(1, side, side, 3, dtype=torch.uint8)
    graph = trace(_Vision(model), [image], [list(image.shape)])
    rewrite_gelu(graph)
    if has_checked_int8():
        quantise_graph(graph)
    openvino.save_model(graph, target / IMAGE_TOWER, compress_to_fp16=False)

    table = model.get_input_embeddings().weight
    np.save(target / TOKEN_TABLE, table.half().numpy())
    yes, no = load_tokenizer(source).encode(" Yes No", add_special_tokens=False)
    graph = trace(_Language(model, yes=yes, no=no), [table[None, :9]], [[1, -1, table.shape[1]]])
    compress_weights(graph)
    openvino.save_model(graph, target / TEXT_TOWER, compress_to_fp16=False)
    shutil.copyfile(source / TOKENIZER, target / TOKENIZER)


if __name__ == "__main__":
    run_as_program(convert)
