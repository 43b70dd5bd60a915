"""Converts the sentence encoder for OpenVINO. Like `vision_text.conversion`, a subprocess."""

import shutil
from pathlib import Path
from typing import Any

import numpy as np
from torch import Tensor, nn

from vidspan.encoders.runtime.converter import run_as_program, trace
from vidspan.encoders.runtime.manifest import TEXT_TOWER, TOKEN_TABLE, TOKENIZER
from vidspan.encoders.runtime.openvino_runtime import import_openvino
from vidspan.encoders.runtime.pretrained import load_pretrained


class _MeanOfTokens(nn.Module):
    def __init__(self, model: Any) -> None:
        super().__init__()
        self.model = model

    def forward(self, vectors: Tensor) -> Tensor:
        """Mean-pools unpadded token states: (batch, length, dim) -> (batch, dim)."""
        states: Tensor = self.model(inputs_embeds=vectors).last_hidden_state
        return states.mean(dim=1)


def convert(source: Path, target: Path) -> None:
    model = load_pretrained(source, optional="pooler")
    table = model.get_input_embeddings().weight  # saved separately: see `towers.TextTower`
    np.save(target / TOKEN_TABLE, table.half().numpy())
    graph = trace(_MeanOfTokens(model), [table[:14].view(2, 7, -1)], [[-1, -1, table.shape[1]]])
    import_openvino().save_model(graph, target / TEXT_TOWER, compress_to_fp16=False)
    shutil.copyfile(source / TOKENIZER, target / TOKENIZER)


if __name__ == "__main__":
    run_as_program(convert)
