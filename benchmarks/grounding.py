"""Times the similarity grounder on generated features of growing length.

python benchmarks/grounding.py
"""

import timeit
from functools import partial

import numpy as np

from vidspan.core.features import PictureChange, QueryFeatures, VideoFeatures, unit_length
from vidspan.models.loading import load_grounder

_WIDTH = 768


def main() -> None:
    generator, grounder = np.random.default_rng(0), load_grounder("similarity")
    sentences = unit_length(generator.normal(size=(49, _WIDTH)))
    query = QueryFeatures(sentences[0], sentences[1:])
    for hours in (1, 8, 64):
        edges, steps = np.arange(0.0, 3600 * hours + 1, 2), np.arange(0, 3600 * hours, 0.25)
        embeddings = unit_length(generator.normal(size=(len(edges) - 1, _WIDTH)))
        change = PictureChange(steps, *generator.exponential(0.02, (2, len(steps))))
        video = VideoFeatures(embeddings, edges[:-1] + 1, edges, change)
        seconds = min(timeit.repeat(partial(grounder.ground, video, query, 5), number=1, repeat=5))
        print(f"{hours:2} hours: {1000 * seconds / hours:.0f} ms an hour")


if __name__ == "__main__":
    main()
