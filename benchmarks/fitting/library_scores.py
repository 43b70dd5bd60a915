"""Fits the scores for speech and images.

    python -m benchmarks.fitting.library_scores REELS

REELS has train.jsonl, train/ and features/. The last holds an image embedding for each second of
the training reels, from before they were compressed further.
"""

import argparse
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from benchmarks.common.cases import read_cases
from vidspan.core.features import Picture, QueryFeatures, l2_normalise
from vidspan.core.progress import SILENT
from vidspan.encoders.cosines import cosine_scale
from vidspan.encoders.model_ref import DEFAULT_ENCODER
from vidspan.encoders.sentence.encoder import load_sentence_encoder
from vidspan.library.extraction.annotated import Case
from vidspan.models.similarity.image_query import ImageQueryGrounder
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
        frame = l2_normalise(np.load(features / f"{name}.npz")["features"][second])
        query = QueryFeatures.of_picture(Picture(frame[None], cosine_scale(DEFAULT_ENCODER)))
        for other in (name, names[names.index(name) - 1]):
            found = ImageQueryGrounder().ground(video := videos[other], query, 5)
            clips = np.searchsorted(video.edges, found.spans)
            peaks += [
                (video.embeddings[first:stop] @ query.embedding).max() for first, stop in clips
            ]
            hits += [other == name and start < middle < end for middle in found.spans.mean(axis=1)]
            firsts += [found.spans[0, 0] <= second + 0.5 <= found.spans[0, 1]] * (other == name)
    print(f"Images: {fitted(peaks, hits)}; the first holds the frame in {np.mean(firsts):.1%}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("reels", type=Path)
    reels = parser.parse_args().reels
    cases = read_cases(reels / "train.jsonl", reels / "train", most=2)
    speech(cases)
    images(cases, reels / "features")


if __name__ == "__main__":
    main()
