"""Per-token features from any transformers text model."""

import math
from collections.abc import Sequence
from typing import Any

import torch

from vidspan.core.errors import VidspanError, reason
from vidspan.core.features import Tokens
from vidspan.core.progress import Progress
from vidspan.encoders.model_ref import ModelRef
from vidspan.encoders.runtime.batching import unpadded_batches
from vidspan.encoders.runtime.devices import find_gpu
from vidspan.encoders.runtime.loaded_models import loaded_once
from vidspan.encoders.runtime.pretrained import load_pretrained, load_tokenizer

_BATCH = 64


@loaded_once  # a search encodes one query after another
def _load(model_ref: ModelRef) -> tuple[Any, Any, float]:
    """Returns the text encoder on its device, the tokenizer, and the most tokens that it takes."""
    folder, device = model_ref.fetch(), find_gpu() or "cpu"
    try:
        model, tokenizer = load_pretrained(folder, optional="pooler"), load_tokenizer(folder)
    except Exception as error:  # transformers raises nothing narrower
        raise VidspanError(
            f"The text model {model_ref} cannot be loaded ({reason(error)}). "
            "Give a transformers model with a tokenizer."
        ) from error
    limit = getattr(model.config.get_text_config(), "max_position_embeddings", math.inf)
    if getattr(model.config, "is_encoder_decoder", False):
        model = model.get_encoder()
    return getattr(model, "text_model", model).to(device), tokenizer, limit


def model_tokens(
    model_ref: ModelRef, sentences: Sequence[str], max_tokens: int, progress: Progress
) -> list[Tokens]:
    model, tokenizer, limit = _load(model_ref)
    device = next(model.parameters()).device
    ids = tokenizer(list(sentences), truncation=True, max_length=min(max_tokens, limit)).input_ids
    unique, encoded = list(dict.fromkeys(map(tuple, ids))), {}
    for indices in progress.each("Encoding queries", unpadded_batches(unique, _BATCH)):
        batch = [unique[index] for index in indices]
        with torch.inference_mode():
            states = model(input_ids=torch.tensor(batch, device=device)).last_hidden_state
        for sentence, vectors in zip(batch, states.cpu().numpy(), strict=True):
            encoded[sentence] = Tokens(tuple(tokenizer.convert_ids_to_tokens(sentence)), vectors)
    return [encoded[tuple(sentence)] for sentence in ids]
