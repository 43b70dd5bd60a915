"""Prints the figures as Markdown tables."""

from collections.abc import Iterable, Mapping, Sequence

import numpy as np

from benchmarks.accuracy.questions.methods import Method
from benchmarks.common.cases import overlap
from vidspan.datasets.example import Example
from vidspan.datasets.predictions import Prediction
from vidspan.metrics.search_report import Estimate, compare_searches, score_search

Results = Mapping[Method, list[Prediction]]
_AT_THRESHOLD = {
    "present_answered": "Answered",
    "absent_refused": "Absent refused",
    "near_misses_refused": "Near misses refused",
    "calibration_error": "Calibration error",
    "right_when_confident": "Right at 0.8 or more",
}


def print_alone(title: str, examples: list[Example], results: Results, base: Method) -> None:
    """`base` is the method from which each paired difference is taken."""
    rows = []
    for method, predictions in results.items():
        overall = score_search(examples, predictions).overall
        gain = compare_searches(examples, predictions, results[base]).overall["right_first"]
        rows.append([
            method.name,
            cell(overall["right_first"], with_interval=True),
            "" if method == base else cell(gain, with_interval=True),
            f"{_mean_iou(examples, predictions):.1f}",
            cell(overall["event_f1"]),
            cell(overall.get("auroc"), with_interval=True),
            *(cell(overall.get(name) if method.has_threshold else None) for name in _AT_THRESHOLD),
        ])  # fmt: skip
    columns = ["Right first", f"Less {base.name}", "mIoU", "Event F1", "AUROC"]
    _print(f"{title}, each video alone", ["Method", *columns, *_AT_THRESHOLD.values()], rows)


def print_by_kind(title: str, examples: list[Example], results: Results) -> None:
    kinds = {m.name: score_search(examples, found).by_kind for m, found in results.items()}
    for metric, label in (("right_first", "right first"), ("auroc", "AUROC")):
        rows = [
            [
                kind,
                str(estimates[metric].queries),
                *(cell(k[kind][metric]) for k in kinds.values()),
            ]
            for kind, estimates in next(iter(kinds.values())).items()
        ]
        _print(f"{title}, {label} by kind", ["Kind", "Queries", *kinds], rows)


def print_library(title: str, examples: list[Example], results: Results) -> None:
    rows = []
    for method, predictions in results.items():
        overall = score_search(examples, predictions).overall
        answered = overall["present_answered"] if method.has_threshold else None
        rows.append([method.name, cell(overall["right_first"], with_interval=True), cell(answered)])
    _print(f"{title}, as one library", ["Method", "Right first", "Answered"], rows)


def _mean_iou(examples: Sequence[Example], predictions: Sequence[Prediction]) -> float:
    pairs = zip(examples, predictions, strict=True)
    return 100 * np.mean([overlap(p.windows[0, :2], e) for e, p in pairs if len(e.windows)])


def cell(estimate: Estimate | None, *, with_interval: bool = False) -> str:
    if estimate is None or estimate.score is None:
        return ""
    if with_interval and estimate.interval:
        low, high = estimate.interval
        return f"{estimate.score:.1f} [{low:.1f}, {high:.1f}]"
    return f"{estimate.score:.1f}"


def _print(title: str, columns: Sequence[str], rows: Iterable[Sequence[str]]) -> None:
    print(f"\n### {title}\n")
    for row in (columns, ["---"] * len(columns), *rows):
        print("|", " | ".join(row), "|", flush=True)
