"""The two towers of a CLIP-like model as torch modules, with preprocessing folded in."""

from pathlib import Path
from typing import Any

import torch
from torch import Tensor, nn

from vidspan.encoders.runtime.manifest import Manifest
from vidspan.encoders.runtime.pretrained import load_pretrained


def load_model(folder: Path) -> Any:
    model = load_pretrained(folder)
    if not (hasattr(model, "get_image_features") and hasattr(model, "get_text_features")):
        raise ValueError(f"a {type(model).__name__} does not embed both images and text")
    return model


def is_siglip(model: Any) -> bool:
    return str(model.config.model_type).startswith("siglip")


def _embedding(output: Any) -> Tensor:
    embedding: Tensor = output if isinstance(output, Tensor) else output.pooler_output
    return embedding


class ImageTower(nn.Module):
    mean: Tensor
    deviation: Tensor

    def __init__(self, model: Any, manifest: Manifest) -> None:
        super().__init__()
        self.model = model
        self.register_buffer("mean", 255 * torch.tensor(manifest.pixel_mean).view(3, 1, 1))
        self.register_buffer("deviation", 255 * torch.tensor(manifest.pixel_std).view(3, 1, 1))

    def forward(self, images: Tensor) -> Tensor:
        """Embeds uint8 images: (batch, height, width, 3) -> (batch, dim)."""
        pixels = (images.permute(0, 3, 1, 2).float() - self.mean) / self.deviation
        return _embedding(self.model.get_image_features(pixel_values=pixels))


class _GivenVectors(nn.Module):
    """Replaces the token embedding table with vectors that were looked up elsewhere."""

    vectors: Tensor

    def forward(self, tokens: Tensor) -> Tensor:
        return self.vectors


class TextTower(nn.Module):
    """The text model without its token table, which is most of its size.

    A runtime would copy the whole table into memory. Kept separate, only a query's rows are read.
    """

    def __init__(self, model: Any) -> None:
        super().__init__()
        self.model = model
        self.given = _GivenVectors()

    def take_token_table(self) -> Tensor:
        """Removes the token table, of shape (vocabulary, dim), from the model and returns it."""
        vocabulary = self.model.config.text_config.vocab_size
        for name, module in self.model.text_model.named_modules():
            if isinstance(module, nn.Embedding) and module.num_embeddings == vocabulary:
                self.model.text_model.set_submodule(name, self.given)
                return module.weight
        raise ValueError("its text model has no token embedding table")

    def forward(self, vectors: Tensor, tokens: Tensor, mask: Tensor) -> Tensor:
        """Embeds (batch, length, hidden) vectors as (batch, dim). Tokens, mask: (batch, length)."""
        self.given.vectors = vectors
        attended = None if is_siglip(self.model) else mask  # it was trained to attend to padding
        return _embedding(self.model.get_text_features(input_ids=tokens, attention_mask=attended))
