"""Fits the scores for size, speech and pictures, and tries the rule for duplicates.

    python benchmarks/library_scores.py REELS

REELS has train.jsonl, train/ and features/. The last holds a picture embedding for each second of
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
from vidspan.core.features import QueryFeatures, unit_length
from vidspan.core.progress import SILENT
from vidspan.encoders.meaning import meaning_encoder
from vidspan.library.annotated import Case
from vidspan.models.calibration import logistic_regression
from vidspan.models.grounder import log_odds
from vidspan.models.likeness import LikenessGrounder
from vidspan.models.loading import load_grounder
from vidspan.search import candidate
from vidspan.search.duplicates import is_same_footage


def fitted(values: Sequence[float], hits: Sequence[bool]) -> list[float]:
    """The offset and the slope."""
    terms = np.column_stack([np.ones(len(values)), values])
    return logistic_regression(terms, np.array(hits), np.zeros(2), 0.0).round(1).tolist()


def speech(cases: Sequence[Case]) -> None:
    """One caption of each clip stands for a line, and another for a query that means the same."""
    captions = defaultdict(list)
    for example, *_ in cases:
        captions[example.video, example.windows[0, 0]].append(example.query)
    pairs = [own[:2] for own in captions.values() if len(own) > 1]
    lines, queries = map(meaning_encoder(SILENT).encode, zip(*pairs, strict=True))
    similarities, size = queries @ lines.T, 40  # lines in 160 s of speech
    blocks = [
        similarities[n : n + size, n : n + size] for n in range(0, len(pairs) - size + 1, size)
    ]
    hits = np.concatenate([np.eye(size, dtype=bool).ravel()] * len(blocks))
    first = np.mean([block.argmax(axis=1) == np.arange(size) for block in blocks])
    print(f"Meaning: {fitted(np.ravel(blocks), hits)}; the right line first in {first:.1%}")


def pictures(cases: Sequence[Case], features: Path) -> None:
    """A frame from the middle of each clip is searched for in its own reel and in another."""
    videos = {example.video: video for example, video, _ in cases}
    peaks, hits, firsts, names = [], [], [], list(videos)
    for name, start, end in sorted({(e.video, *e.windows[0].tolist()) for e, *_ in cases}):
        second = int((start + end) / 2)
        query = QueryFeatures(unit_length(np.load(features / f"{name}.npz")["features"][second]))
        for other in (name, names[names.index(name) - 1]):
            found = LikenessGrounder().ground(video := videos[other], query, 5)
            clips = np.searchsorted(video.edges, found.spans)
            peaks += [
                (video.embeddings[first:stop] @ query.embedding).max() for first, stop in clips
            ]
            hits += [other == name and start < middle < end for middle in found.spans.mean(axis=1)]
            firsts += [found.spans[0, 0] <= second + 0.5 <= found.spans[0, 1]] * (other == name)
    print(f"Likeness: {fitted(peaks, hits)}; the first holds the frame in {np.mean(firsts):.1%}")


def size(cases: Sequence[Case]) -> None:
    """The weight at which nine in ten queries about a third of the reels are answered."""
    needles = [case for case in cases if case[0].video < "train20"]
    rest = [case for case in cases if case[0].video >= "train20"]
    with tempfile.TemporaryDirectory() as work, patch.object(candidate, "SIZE_WEIGHT", 0):
        library, videos = libraries.new_library(Path(work)), Path(work, "videos")
        libraries.plant_reels(needles, videos / "reels", library.home)
        sizes = libraries.plant_distractors(rest, [10, 100], videos, library.home)
        library.index(videos)
        for hours, folders in ({0: []} | sizes).items():
            search = partial(library.search, within=[videos / "reels", *folders], min_score=0)
            with libraries.with_queries_encoded(needles):
                scores = [search(example.query, top=1)[0].score for example, *_ in needles[::2]]
            low, lowest = log_odds(
                np.array([np.quantile(scores, 0.1), load_grounder(None).min_score])
            )
            seconds = sum(video.duration for video in library.videos(search.keywords["within"]))
            weight = (low - lowest) / candidate.size_term(seconds)
            print(f"Size, with {hours} generated hours: {weight:.2f}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("reels", type=Path)
    reels = parser.parse_args().reels
    cases = read_cases(reels / "train.jsonl", reels / "train", most=2)
    size(cases)
    speech(cases)
    pictures(cases, reels / "features")
    pairs = list(combinations(distractors.clips_of(cases), 2))
    mistaken = sum(is_same_footage(*pair) for pair in pairs)
    print(f"Of {len(pairs)} pairs of different clips, {mistaken} are taken for one")


if __name__ == "__main__":
    main()
