"""Fits the default model's scores, encodes its rival descriptions, and saves both.

    python -m benchmarks.fitting.fit_auto ANNOTATIONS REELS CAMERAS OUT

CAMERAS is a folder that `data/cameras.py` made from the same training reels.
"""

import argparse
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from benchmarks.common.cases import overlap, read_cases
from vidspan.core.spans import Floats
from vidspan.encoders.model_ref import Encoders
from vidspan.library.extraction.annotated import Case
from vidspan.library.extraction.extractor import Extractor
from vidspan.models.auto.checkpoint import make_auto, save_auto
from vidspan.models.auto.evidence import MatchOdds, match_terms
from vidspan.models.auto.grounder import AutoGrounder, Scoring
from vidspan.models.auto.rivals import Rivals
from vidspan.models.auto.words import parse
from vidspan.training.reporting.calibration import logistic_regression

_MIN_SCORE = 0.4  # the best threshold for F1 is about half of that F1
_PRIOR = 0.1  # the weight of the L2 penalty
_CAPTIONS = 5  # for each clip


def embed(sentences: Sequence[str]) -> Floats:
    return np.array([query.embedding for query in Extractor(Encoders.named()).queries(sentences)])


def event_odds(model: AutoGrounder, cameras: Sequence[Case]) -> MatchOdds:
    terms, hits = [], []
    for example, video, query in cameras:
        if events := model.events(video, query):
            relevances = np.array([event.relevance for event in events])
            terms.append(match_terms(relevances, relevances.max(), parse(query.text).coverage))
            hits += [overlap(np.array(event[:2]), example) >= 0.5 for event in events]
    return MatchOdds(*logistic_regression(np.vstack(terms), np.array(hits), np.zeros(4), _PRIOR))


def scene_odds(model: AutoGrounder, reels: Sequence[Case], per_shortfall: float) -> MatchOdds:
    """Each clip is a scene, which its own caption matches and one from another reel does not."""
    peaks, hits = [], []
    for number, (example, video, query) in enumerate(reels):
        clip, other = video.during(example.windows[0]), reels[number - len(reels) // 2][2]
        peaks += [model.peak(clip, query), model.peak(clip, other)]
        hits += [1.0, 0.0]
    terms = np.column_stack([np.ones(len(peaks)), peaks])
    return MatchOdds(
        *logistic_regression(terms, np.array(hits), np.zeros(2), _PRIOR), per_shortfall
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    for name in ("annotations", "reels", "cameras", "out"):
        parser.add_argument(name, type=Path)
    arguments, unfitted = parser.parse_args(), MatchOdds(0, 0, 0)
    model = make_auto(Rivals.encode(embed), Scoring(unfitted, unfitted, _MIN_SCORE))
    event = event_odds(
        model, read_cases(arguments.cameras.with_suffix(".jsonl"), arguments.cameras)
    )
    reels = read_cases(arguments.annotations, arguments.reels, most=_CAPTIONS)
    model.scoring = Scoring(event, scene_odds(model, reels, event.per_shortfall), _MIN_SCORE)
    save_auto(arguments.out, model)
    print(model.scoring)


if __name__ == "__main__":
    main()
