"""Scores the similarity grounder from video files, beside a 16 s window round the best frame.

    python benchmarks/accuracy.py ANNOTATIONS VIDEOS [--absent ANNOTATIONS] [--quality Q]

Queries about videos that are not in the folder are left out. `--absent` names queries whose
right answer is "no match".
"""

import argparse
from collections.abc import Iterator
from itertools import groupby
from pathlib import Path

import numpy as np

from vidspan.api.finding import load_encoder
from vidspan.core.features import QueryFeatures, VideoFeatures
from vidspan.core.progress import on_standard_error
from vidspan.core.quality import Quality
from vidspan.core.spans import Floats, iou
from vidspan.datasets.annotations import read_annotations
from vidspan.datasets.example import Example
from vidspan.library.folders import VIDEO_SUFFIXES, files_in
from vidspan.library.store import FeatureStore, default_home
from vidspan.metrics.bootstrap import intervals
from vidspan.models.loading import load_grounder

Case = tuple[Example, VideoFeatures, QueryFeatures]


def cases(
    examples: list[Example], folder: Path, quality: Quality = Quality.BALANCED
) -> Iterator[Case]:
    progress = on_standard_error()
    encoder, store = load_encoder(None, progress), FeatureStore(default_home(), progress)
    files = {path.stem: path for path in files_in(folder, VIDEO_SUFFIXES)}
    for name, grouped in groupby(examples, lambda example: example.video):
        if name in files:
            group, video = list(grouped), store.features(files[name], encoder, quality)
            queries = encoder.encode_queries([example.query for example in group])
            yield from ((e, video, query) for e, query in zip(group, queries, strict=True))


def overlap(span: Floats, example: Example) -> float:
    return float(iou(span, example.windows).max(initial=0.0))


def window_round_best_frame(video: VideoFeatures, query: QueryFeatures) -> Floats:
    time = video.times[(video.embeddings @ query.embedding).argmax()]
    return np.clip([time - 8, time + 8], 0, video.duration)


def calibration_error(scores: Floats, hits: Floats) -> float:
    """The expected gap between score and hit rate, over ten bins of equal width."""
    bins = np.minimum(scores * 10, 9).astype(int)
    return float(np.abs(np.bincount(bins, scores - hits)).sum() / len(scores))


def print_accuracy(present: list[Case], overlaps: Floats) -> None:
    plain = np.array([overlap(window_round_best_frame(v, q), e) for e, v, q in present])
    videos = [example.video for example, _, _ in present]
    print(f"{len(present)} queries, {len(set(videos))} videos; 95% intervals in brackets")
    ours, theirs = (np.column_stack([x >= 0.5, x >= 0.7, x]) for x in (overlaps, plain))
    for name, values in (
        ("similarity", ours),
        ("16 s window", theirs),
        ("difference", ours - theirs),
    ):
        ends = intervals(100 * values, np.ones(len(values)), videos)
        figures = zip(("R1@0.5", "R1@0.7", "mIoU"), 100 * values.mean(axis=0), ends, strict=True)
        print(f"{name:12}", *(f"{k} {v:5.1f} [{e[0]:5.1f}, {e[1]:5.1f}] " for k, v, e in figures))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("annotations", type=Path)
    parser.add_argument("videos", type=Path)
    parser.add_argument("--absent", type=Path)
    parser.add_argument("--quality", type=Quality, default=Quality.BALANCED)
    arguments = parser.parse_args()
    source = arguments.videos, arguments.quality
    grounder = load_grounder("similarity")

    def answer(found: list[Case]) -> tuple[Floats, Floats]:
        best = [(example, grounder.ground(video, query, 1)) for example, video, query in found]
        return np.array([(overlap(g.spans[0], e), g.scores[0]) for e, g in best]).T

    present = list(cases(read_annotations(arguments.annotations), *source))
    overlaps, scores = answer(present)
    print_accuracy(present, overlaps)
    hits = overlaps >= 0.5
    print(f"answered {(scores >= grounder.min_score).mean():.1%}, mean score {scores.mean():.2f}")
    if arguments.absent:
        _, absent = answer(list(cases(read_annotations(arguments.absent), *source)))
        print(f"absent queries refused {(absent < grounder.min_score).mean():.1%}")
        print(f"AUROC {(1 + np.sign(scores[:, None] - absent).mean()) / 2:.3f}")
        scores, hits = np.append(scores, absent), np.append(hits, np.zeros(len(absent)))
    print(f"calibration error of the best moment's score {calibration_error(scores, hits):.3f}")


if __name__ == "__main__":
    main()
