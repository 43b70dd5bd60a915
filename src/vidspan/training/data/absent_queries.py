"""Queries that have no answer, from which a model learns to say "no match"."""

from collections import defaultdict

import numpy as np

from vidspan.core.spans import as_spans
from vidspan.datasets.example import Example
from vidspan.encoders.cosines import cosine_marks
from vidspan.training.data.base import is_present
from vidspan.training.data.footage import Footage

_TRIES = 4  # of this many candidates, the least similar to the video's queries is taken


def with_absent(
    examples: list[Example], pool: list[Example], footage: Footage, share: float
) -> list[Example]:
    """Pairs videos with other videos' queries from `pool`, until `share` of all have no answer."""
    present, pool = list(filter(is_present, examples)), list(filter(is_present, pool))
    by_video = defaultdict(list)
    for example in present:
        by_video[example.video].append(footage.query(example).embedding)
    generator, absent = np.random.default_rng(0), []
    for number in range(round(len(present) / (1 - share)) - len(examples)):
        target = present[generator.integers(len(present))]
        candidates = [pool[index] for index in generator.integers(len(pool), size=_TRIES)]
        embeddings = np.array([footage.query(other).embedding for other in candidates])
        cosine = (embeddings @ np.array(by_video[target.video]).T).max(axis=1)
        if cosine.min() < cosine_marks(footage.encoders.image.name).same_meaning:
            query = candidates[cosine.argmin()].query
            absent.append(Example(f"absent {number}", query, target.video, None, as_spans([])))
    return examples + absent
