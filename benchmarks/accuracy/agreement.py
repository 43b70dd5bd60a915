"""Counts the questions, and measures how far their second labels agree with the first.

python -m benchmarks.accuracy.agreement
"""

from collections import Counter

import numpy as np

from benchmarks.common.questions import FOLDER, SPLITS, read_lines, read_questions, read_videos
from vidspan.core.spans import as_spans, pairwise_iou
from vidspan.datasets.annotations.reader import read_annotations
from vidspan.datasets.predictions import Prediction
from vidspan.metrics.search_report import score_search

_SAME_EVENT = 0.3  # IoU


def print_counts() -> None:
    questions, videos = read_questions(), read_videos()
    for split in SPLITS:
        own = [video for video in videos.values() if video.split == split]
        count = sum(videos[question["vid"]].split == split for question in questions)
        minutes, scenes = sum(v.duration for v in own) / 60, len({v.scene for v in own})
        print(f"{split}: {count} questions, {len(own)} videos, {scenes} scenes, {minutes:.0f} min")
    print("genre:", Counter(videos[question["vid"]].genre for question in questions))
    for field in ("kind", "wording", "language", "near_miss"):
        print(f"{field}:", Counter(question.get(field) for question in questions))
    lengths = np.diff(as_spans([w for q in questions for w in q["relevant_windows"]]))
    print(f"{len(lengths)} moments. Seconds at 0, 10, 50, 90 and 100%:", end=" ")
    print(np.quantile(lengths, [0, 0.1, 0.5, 0.9, 1]).round(1))


def print_agreement() -> None:
    """Scores the second labels as a model's answers, with their longest span first."""
    first = {e.qid: e for split in SPLITS for e in read_annotations(FOLDER / f"{split}.jsonl")}
    examples, predictions, errors = [], [], []
    for record in read_lines(FOLDER / "second_labels.jsonl"):
        example, spans = first[record["qid"]], as_spans(record["relevant_windows"])
        spans = spans[np.argsort(spans[:, 0] - spans[:, 1])]
        windows = np.column_stack([spans, np.ones(len(spans))])
        examples.append(example)
        predictions.append(Prediction(example.qid, windows, None, matches=windows))
        for span, overlaps in zip(spans, pairwise_iou(spans, example.windows), strict=True):
            if overlaps.max(initial=0) >= _SAME_EVENT:
                errors += np.abs(span - example.windows[overlaps.argmax()]).tolist()
    overall = score_search(examples, predictions).overall
    print(f"{len(examples)} questions were labelled twice.")
    for name in ("right_first", "event_f1", "present_answered", "absent_refused"):
        print(f"{name}: {overall[name]}")
    within = np.mean(np.array(errors) <= 1)
    print(f"Ends of shared moments: {within:.0%} within 1 s, median {np.median(errors):.2f} s")


if __name__ == "__main__":
    print_counts()
    print_agreement()
