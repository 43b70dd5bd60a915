"""Sentences to a vector for each token, from any transformers text model."""

from collections.abc import Sequence

import torch

from vidspan.core.errors import VidspanError, reason
from vidspan.core.features import Tokens
from vidspan.core.progress import Progress
from vidspan.encoders.devices import find_gpu
from vidspan.encoders.source import Source
from vidspan.encoders.towers import load_pretrained, load_tokenizer

_BATCH = 64


def model_tokens(
    source: Source, sentences: Sequence[str], longest: int, progress: Progress
) -> list[Tokens]:
    folder, device = source.fetch(), find_gpu() or "cpu"
    try:
        model, tokenizer = load_pretrained(folder, optional="pooler"), load_tokenizer(folder)
    except Exception as error:  # transformers raises nothing narrower
        raise VidspanError(
            f"The text model {source} cannot be loaded ({reason(error)}). "
            "Give a transformers model with a tokenizer."
        ) from error
    config = model.config.get_text_config()
    longest = min(longest, getattr(config, "max_position_embeddings", longest))
    if getattr(model.config, "is_encoder_decoder", False):
        model = model.get_encoder()
    model = getattr(model, "text_model", model).to(device)

    # Sentences of one length go together, so none is padded, and its batch cannot affect it.
    ids = tokenizer(list(sentences), truncation=True, max_length=longest).input_ids
    by_length: dict[int, list[tuple[int, ...]]] = {}
    for sentence in dict.fromkeys(map(tuple, ids)):
        by_length.setdefault(len(sentence), []).append(sentence)
    batches = [
        group[first : first + _BATCH]
        for group in by_length.values()
        for first in range(0, len(group), _BATCH)
    ]
    made = {}
    for batch in progress.each("Encoding queries", batches):
        with torch.inference_mode():
            states = model(input_ids=torch.tensor(batch, device=device)).last_hidden_state
        for sentence, vectors in zip(batch, states.cpu().numpy(), strict=True):
            made[sentence] = Tokens(tuple(tokenizer.convert_ids_to_tokens(sentence)), vectors)
    return [made[tuple(sentence)] for sentence in ids]
