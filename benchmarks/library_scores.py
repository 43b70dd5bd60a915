"""Fits the scores for size, speech and images, and tries the rule for duplicates.

    python benchmarks/library_scores.py REELS

REELS has train.jsonl, train/ and features/. The last holds an image embedding for each second of
the training reels, from before they were compressed further.
"""

import argparse
import tempfile
from collections import defaultdict
from collections.abc import Sequence
from functools import partial
from itertools import combinations
from pathlib import Path
from unittest.mock import patch

import numpy as np

import distractors
import libraries
from cases import read_cases
from vidspan.core import probability
from vidspan.core.features import QueryFeatures, l2_normalise
from vidspan.core.probability import logit
from vidspan.core.progress import SILENT
from vidspan.encoders.sentence.encoder import load_sentence_encoder
from vidspan.library.extraction.annotated import Case
from vidspan.models.loading import load_grounder
from vidspan.models.similarity.image_query import ImageQueryGrounder
from vidspan.search.duplicates import is_same_footage
from vidspan.training.reporting.calibration import logistic_regression


def fitted(values: Sequence[float], hits: Sequence[bool]) -> list[float]:
    """Fits a logistic regression, and returns its offset and slope."""
    terms = np.column_stack([np.ones(len(values)), values])
    return logistic_regression(terms, np.array(hits), np.zeros(2), 0.0).round(1).tolist()


def speech(cases: Sequence[Case]) -> None:
    """Fits speech scores: one caption of each clip is the line, and another the query."""
    captions = defaultdict(list)
    for example, *_ in cases:
        captions[example.video, example.windows[0, 0]].append(example.query)
    pairs = [texts[:2] for texts in captions.values() if len(texts) > 1]
    lines, queries = map(load_sentence_encoder(SILENT).encode, zip(*pairs, strict=True))
    similarities, size = queries @ lines.T, 40  # lines in 160 s of speech
    blocks = [
        similarities[n : n + size, n : n + size] for n in range(0, len(pairs) - size + 1, size)
    ]
    hits = np.concatenate([np.eye(size, dtype=bool).ravel()] * len(blocks))
    first = np.mean([block.argmax(axis=1) == np.arange(size) for block in blocks])
    print(f"Speech: {fitted(np.ravel(blocks), hits)}; the right line first in {first:.1%}")


def images(cases: Sequence[Case], features: Path) -> None:
    """Fits image scores: each clip's middle frame is searched for in its reel and in another."""
    videos = {example.video: video for example, video, _ in cases}
    peaks, hits, firsts, names = [], [], [], list(videos)
    for name, start, end in sorted({(e.video, *e.windows[0].tolist()) for e, *_ in cases}):
        second = int((start + end) / 2)
        query = QueryFeatures(l2_normalise(np.load(features / f"{name}.npz")["features"][second]))
        for other in (name, names[names.index(name) - 1]):
            found = ImageQueryGrounder().ground(video := videos[other], query, 5)
            clips = np.searchsorted(video.edges, found.spans)
            peaks += [
                (video.embeddings[first:stop] @ query.embedding).max() for first, stop in clips
            ]
            hits += [other == name and start < middle < end for middle in found.spans.mean(axis=1)]
            firsts += [found.spans[0, 0] <= second + 0.5 <= found.spans[0, 1]] * (other == name)
    print(f"Images: {fitted(peaks, hits)}; the first holds the frame in {np.mean(firsts):.1%}")


def size(cases: Sequence[Case]) -> None:
    """Fits the library size weight at which 90% of queries on a third of the reels match."""
    needles = [case for case in cases if case[0].video < "train20"]
    rest = [case for case in cases if case[0].video >= "train20"]
    with tempfile.TemporaryDirectory() as work, patch.object(probability, "SIZE_WEIGHT", 0):
        library, videos = libraries.new_library(Path(work)), Path(work, "videos")
        libraries.plant_reels(needles, videos / "reels", library.home)
        sizes = libraries.plant_distractors(rest, [10, 100], videos, library.home)
        library.index(videos)
        for hours, folders in ({0: []} | sizes).items():
            search = partial(library.search, within=[videos / "reels", *folders], min_score=0)
            with libraries.with_queries_encoded(needles):
                scores = [search(example.query, top=1)[0].score for example, *_ in needles[::2]]
            low, lowest = logit(np.array([np.quantile(scores, 0.1), load_grounder(None).min_score]))
            seconds = sum(video.duration for video in library.videos(search.keywords["within"]))
            weight = (low - lowest) / probability.size_term(seconds)
            print(f"Size, with {hours} generated hours: {weight:.2f}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("reels", type=Path)
    reels = parser.parse_args().reels
    cases = read_cases(reels / "train.jsonl", reels / "train", most=2)
    size(cases)
    speech(cases)
    images(cases, reels / "features")
    pairs = list(combinations(distractors.clips_of(cases), 2))
    mistaken = sum(is_same_footage(*pair) for pair in pairs)
    print(f"Of {len(pairs)} pairs of different clips, {mistaken} are taken for one")


if __name__ == "__main__":
    main()
