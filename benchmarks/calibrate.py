"""Fits the four weights that turn the similarity grounder's cues into a probability.

    python benchmarks/calibrate.py ANNOTATIONS ABSENT VIDEOS

Two captions are used for each moment, and every second absent query: with the training reels,
one query in five then has no match.
"""

import argparse
from itertools import groupby
from pathlib import Path

import numpy as np

from accuracy import cases, overlap
from vidspan.core.spans import Floats
from vidspan.datasets.annotations import read_annotations
from vidspan.models.similarity import grounder, signals


def logistic_regression(cues: Floats, hits: Floats) -> Floats:
    """By Newton's method."""
    weights = np.zeros(cues.shape[1])
    for _ in range(25):
        chance = 1 / (1 + np.exp(-cues @ weights))
        weights += np.linalg.solve(
            (cues.T * chance * (1 - chance)) @ cues, cues.T @ (hits - chance)
        )
    return weights


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    for name in ("annotations", "absent", "videos"):
        parser.add_argument(name, type=Path)
    arguments = parser.parse_args()

    moments = groupby(read_annotations(arguments.annotations), lambda e: (e.video, str(e.windows)))
    examples = [example for _, captions in moments for example in list(captions)[:2]]
    examples += read_annotations(arguments.absent)[::2]
    cues, hits = [], []
    for example, video, query in cases(examples, arguments.videos):
        spans, found = grounder.candidates(video, signals.relevance(video, query), 10)
        cues += list(found)
        hits += [overlap(span, example) >= 0.5 for span in spans]
    weights = logistic_regression(np.array(cues), np.array(hits, dtype=float))
    print(f"{len(examples)} queries: _CALIBRATION = {weights.round(2).tolist()}")


if __name__ == "__main__":
    main()
