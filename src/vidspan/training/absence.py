"""Queries that have no answer, from which a model learns to say "no match"."""

from collections import defaultdict

import numpy as np

from vidspan.core.spans import as_spans
from vidspan.datasets.example import Example
from vidspan.training.footage import Footage, is_present

_TRIES = 4  # of so many borrowed queries, the least like the video's own is taken
_SAME_MEANING = 0.9  # cosine similarity of two sentences


def with_absent(
    examples: list[Example], lenders: list[Example], footage: Footage, share: float
) -> list[Example]:
    """Asks videos for other videos' queries, until that share of all has no answer."""
    present, lenders = list(filter(is_present, examples)), list(filter(is_present, lenders))
    own = defaultdict(list)
    for example in present:
        own[example.video].append(footage.query(example).embedding)
    generator, borrowed = np.random.default_rng(0), []
    for number in range(round(len(present) / (1 - share)) - len(examples)):
        asked = present[generator.integers(len(present))]
        offers = [lenders[index] for index in generator.integers(len(lenders), size=_TRIES)]
        embeddings = np.array([footage.query(offer).embedding for offer in offers])
        likeness = (embeddings @ np.array(own[asked.video]).T).max(axis=1)
        if likeness.min() < _SAME_MEANING:
            query = offers[likeness.argmin()].query
            borrowed.append(Example(f"absent {number}", query, asked.video, None, as_spans([])))
    return examples + borrowed
