"""The two halves of a CLIP-like model as torch modules, with preprocessing folded in."""

from pathlib import Path
from typing import Any

import torch
import transformers
from torch import Tensor, nn

from vidspan.encoders.manifest import TOKENIZER, Manifest


def load_pretrained(folder: Path, optional: str | None = None, kind: Any = None) -> Any:
    """Weights whose names start with `optional` may be absent."""
    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    model, report = (kind or transformers.AutoModel).from_pretrained(
        folder,
        dtype=torch.float32,
        use_safetensors=True,
        trust_remote_code=False,
        output_loading_info=True,
    )
    missing = [name for name in report["missing_keys"] if name.split(".")[0] != optional]
    if missing:  # transformers would fill them with random numbers
        raise ValueError(f"its weights lack {min(missing)}")
    return model.eval().requires_grad_(False)


def load_model(folder: Path) -> Any:
    model = load_pretrained(folder)
    if not (hasattr(model, "get_image_features") and hasattr(model, "get_text_features")):
        raise ValueError(f"a {type(model).__name__} does not embed both pictures and text")
    return model


def load_tokenizer(folder: Path) -> Any:
    # A model's own tokenizer class may need sentencepiece, where tokenizer.json does not.
    if (folder / TOKENIZER).exists():
        return transformers.PreTrainedTokenizerFast.from_pretrained(folder)
    if not any(folder.glob("vocab.*")):  # transformers would make up an empty one
        raise ValueError("it has no tokenizer.json")
    return transformers.AutoTokenizer.from_pretrained(folder, trust_remote_code=False)


def is_siglip(model: Any) -> bool:
    return str(model.config.model_type).startswith("siglip")


def _embedding(output: Any) -> Tensor:
    embedding: Tensor = output if isinstance(output, Tensor) else output.pooler_output
    return embedding


class PictureTower(nn.Module):
    mean: Tensor
    deviation: Tensor

    def __init__(self, model: Any, manifest: Manifest) -> None:
        super().__init__()
        self.model = model
        self.register_buffer("mean", 255 * torch.tensor(manifest.pixel_mean).view(3, 1, 1))
        self.register_buffer("deviation", 255 * torch.tensor(manifest.pixel_std).view(3, 1, 1))

    def forward(self, pictures: Tensor) -> Tensor:
        """Bytes of shape (batch, height, width, 3) give (batch, embedding width)."""
        pixels = (pictures.permute(0, 3, 1, 2).float() - self.mean) / self.deviation
        return _embedding(self.model.get_image_features(pixel_values=pixels))


class _GivenVectors(nn.Module):
    """Stands in for a table of token vectors whose rows were looked up elsewhere."""

    vectors: Tensor

    def forward(self, tokens: Tensor) -> Tensor:
        return self.vectors


class TextTower(nn.Module):
    """The text model without its token table, which is most of its size.

    A runtime would copy the whole table into memory. Kept apart, only a query's rows are read.
    """

    def __init__(self, model: Any) -> None:
        super().__init__()
        self.model = model
        self.given = _GivenVectors()

    def take_token_table(self) -> Tensor:
        """Removes the table, of shape (vocabulary, width), from the model."""
        vocabulary = self.model.config.text_config.vocab_size
        for name, module in self.model.text_model.named_modules():
            if isinstance(module, nn.Embedding) and module.num_embeddings == vocabulary:
                self.model.text_model.set_submodule(name, self.given)
                return module.weight
        raise ValueError("its text model has no table of tokens")

    def forward(self, vectors: Tensor, tokens: Tensor, mask: Tensor) -> Tensor:
        """(batch, length, width) and twice (batch, length) give (batch, embedding width)."""
        self.given.vectors = vectors
        attended = None if is_siglip(self.model) else mask  # it was trained to attend to padding
        return _embedding(self.model.get_text_features(input_ids=tokens, attention_mask=attended))
