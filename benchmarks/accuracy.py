"""Scores each model from video files, beside a 16 s window around the best frame.

    python benchmarks/accuracy.py ANNOTATIONS VIDEOS [--absent ANNOTATIONS] [--quality Q]

`--absent` names queries whose right answer is "no match".
"""

import argparse
from pathlib import Path

import numpy as np

from cases import best_answers, described, overlap, read_cases, recalls
from vidspan.core.features import QueryFeatures, VideoFeatures
from vidspan.core.quality import Quality
from vidspan.core.spans import Floats
from vidspan.models.checkpoints.config import SHIPPED_MODELS, SIMILARITY
from vidspan.models.loading import load_grounder


def window_around_best_frame(video: VideoFeatures, query: QueryFeatures) -> Floats:
    time = video.times[(video.embeddings @ query.embedding).argmax()]
    return np.clip([time - 8, time + 8], 0, video.duration)


def calibration_error(scores: Floats, hits: Floats) -> float:
    """The expected gap between score and hit rate, over ten bins of equal width."""
    bins = np.minimum(scores * 10, 9).astype(int)
    return float(np.abs(np.bincount(bins, scores - hits)).sum() / len(scores))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("annotations", type=Path)
    parser.add_argument("videos", type=Path)
    parser.add_argument("--absent", type=Path)
    parser.add_argument("--quality", type=Quality, default=Quality.BALANCED)
    parser.add_argument("--models", nargs="+", default=[*SHIPPED_MODELS, SIMILARITY])
    arguments = parser.parse_args()
    source = arguments.videos, arguments.quality
    present = read_cases(arguments.annotations, *source)
    absent = read_cases(arguments.absent, *source) if arguments.absent else []
    plain = np.array([overlap(window_around_best_frame(v, q), e) for e, v, q in present])
    print(f"16 s window, on {len(present)} queries\n  {described(recalls(plain), present)}")

    for model in arguments.models:
        grounder = load_grounder(model)
        overlaps, scores = best_answers(grounder, present)
        figures = recalls(overlaps) | {"mIoU minus the window's": overlaps - plain}
        print(f"{model}\n  {described(figures, present)}")
        print(f"  at {grounder.min_score}, answered {(scores >= grounder.min_score).mean():.1%}")
        hits = overlaps >= 0.5
        if absent:
            _, lows = best_answers(grounder, absent)
            area = (1 + np.sign(scores[:, None] - lows).mean()) / 2
            print(f"  absent refused {(lows < grounder.min_score).mean():.1%}; AUROC {area:.3f}")
            scores, hits = np.append(scores, lows), np.append(hits, np.zeros(len(lows)))
        print(f"  calibration error of the best score {calibration_error(scores, hits):.3f}")


if __name__ == "__main__":
    main()
