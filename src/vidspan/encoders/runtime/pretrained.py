"""Loading a transformers model or tokenizer from a folder, without running code from it."""

from pathlib import Path
from typing import Any

import torch
import transformers

from vidspan.encoders.runtime.manifest import TOKENIZER


def load_pretrained(
    folder: Path,
    optional: str | None = None,
    model_class: Any = None,
    dtype: torch.dtype = torch.float32,
) -> Any:
    """Loads a frozen model. Weights under the prefix `optional` may be absent."""
    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    model, report = (model_class or transformers.AutoModel).from_pretrained(
        folder,
        dtype=dtype,
        use_safetensors=True,
        trust_remote_code=False,
        output_loading_info=True,
    )
    missing = [name for name in report["missing_keys"] if name.split(".")[0] != optional]
    if missing:  # transformers would fill them with random numbers
        raise ValueError(f"its weights lack {min(missing)}")
    return model.eval().requires_grad_(False)


def load_tokenizer(folder: Path) -> Any:
    # A model's own tokenizer class may need sentencepiece, where tokenizer.json does not.
    if (folder / TOKENIZER).exists():
        return transformers.PreTrainedTokenizerFast.from_pretrained(folder)
    if not any(folder.glob("vocab.*")):  # transformers would make up an empty one
        raise ValueError("it has no tokenizer.json")
    return transformers.AutoTokenizer.from_pretrained(folder, trust_remote_code=False)
