"""A query's single words as tokens, for the cross-modal attention of the paper's network.

A word has a slot. Each step gets its similarity to that word along the slot's direction, and the
word's token gets the direction itself. Attention between the two then finds where each word is
seen, whatever the word means, which a few hundred training clips could not teach.
"""

import re
from dataclasses import replace
from functools import lru_cache

import numpy as np

from vidspan.core.features import QueryFeatures, Tokens
from vidspan.core.spans import Floats
from vidspan.encoders.model_ref import ModelRef
from vidspan.encoders.vision_text import encoder as vision_text
from vidspan.models.embedding_stats import EmbeddingStats

COUNT = 6  # of a word's features
_NEVER_FIRST = re.compile(  # part of those models' format
    "an?|the|is|are|was|were|be|being|of|in|on|at|to|and|with|for|from|by|as|into|about|while|"
    "his|her|its|their|he|she|it|they|some|this|that|there|then"
)


def with_words(query: QueryFeatures, encoder: ModelRef, slots: int, choice: str) -> QueryFeatures:
    """Adds the words that, each encoded alone, are most like the whole query, in their order.

    The `choice` "first" is what models that were stored without one were trained with.
    """
    words = list(dict.fromkeys(re.findall(r"\w+", query.text.lower())))
    if choice == "first":
        words = [word for word in words if not _NEVER_FIRST.fullmatch(word)][:slots]
    vectors = np.reshape([_embedding(encoder, word) for word in words], (-1, len(query.embedding)))
    kept = np.sort(np.argsort(-vectors @ query.embedding, kind="stable")[:slots])
    tokens = Tokens(tuple(words[number] for number in kept), vectors[kept].astype(np.float32))
    return replace(query, tokens=tokens)


def word_features(
    frames: Floats, query: QueryFeatures, stats: EmbeddingStats, slots: int
) -> tuple[Floats, Floats]:
    """Returns the words' matches, (frames, slots), and their own features, (slots, COUNT)."""
    words, count = query.tokens.vectors, len(query.tokens.words)
    matches, features = np.zeros((len(frames), slots)), np.zeros((slots, COUNT))
    if count:
        chance = stats.of_sentence(words)
        match = (
            stats.standardise(frames @ words.T - stats.frame_bias(frames)[:, None]) - chance.bias
        )
        matches[:, :count] = match - match.mean(axis=0)
        of_words = match.max(axis=0), match.mean(axis=0), 2 * chance.mean, 4 * chance.spread
        to_sentence = 6 * (words @ query.embedding - 0.7)  # about zero mean and unit variance
        features[:count] = np.column_stack([np.ones(count), to_sentence, *of_words])
    return matches.astype(np.float32), features.astype(np.float32)


@lru_cache(maxsize=2**14)
def _embedding(encoder: ModelRef, word: str) -> Floats:
    return vision_text.load_encoder(encoder).encode_queries([word])[0].embedding
