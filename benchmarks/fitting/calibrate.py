"""Fits the four weights that turn the similarity grounder's features into a probability.

    python -m benchmarks.fitting.calibrate ANNOTATIONS ABSENT VIDEOS

Two captions are used for each moment, and every second absent query: with the training reels,
one query in five then has no match.
"""

import argparse
from pathlib import Path

import numpy as np

from benchmarks.common.cases import overlap, read_cases
from vidspan.models import signals
from vidspan.models.similarity import grounder
from vidspan.training.reporting.calibration import logistic_regression


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    for name in ("annotations", "absent", "videos"):
        parser.add_argument(name, type=Path)
    arguments = parser.parse_args()

    cases = read_cases(arguments.annotations, arguments.videos, most=2)
    cases += read_cases(arguments.absent, arguments.videos)[::2]
    features, hits = [], []
    for example, video, query in cases:
        spans, found = grounder.candidates(video, signals.relevance(video.embeddings, query), 10)
        features += list(found)
        hits += [overlap(span, example) >= 0.5 for span in spans]
    weights = logistic_regression(np.array(features), np.array(hits), np.zeros(4), 0.0)
    print(f"{len(cases)} queries: _CALIBRATION = {weights.round(2).tolist()}")


if __name__ == "__main__":
    main()
