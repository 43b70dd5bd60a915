"""Scores models and simple baselines on several sets of video files, in one Markdown table.

    python -m benchmarks.accuracy.models --set NAME VIDEOS ANNOTATIONS... [--set ...]
        [--models MODEL...]

A query without a moment is absent, and its right answer is "no match". `docs/reference/accuracy.md`
defines the columns.
"""

import argparse
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from benchmarks.common.baselines import BASELINES
from benchmarks.common.cases import described, overlap, read_cases
from vidspan.core.quality import DEFAULT_QUALITY, Quality
from vidspan.core.spans import Floats, iou
from vidspan.library.extraction.annotated import Case
from vidspan.models.checkpoints.config import SHIPPED_MODELS, SIMILARITY
from vidspan.models.grounder import Grounder
from vidspan.models.loading import load_grounder

_TOP, _EVENT_IOU = 20, 0.3
_COLUMNS = "Set", "Method", "mIoU", "R1@0.5", "Mean score", "Event F1", "Answered", "Absent refused"


class Answer(NamedTuple):
    spans: Floats  # best first
    listed: int  # how many of them pass the default `--min-score`
    score: float | None = None  # the best


def answers_of(grounder: Grounder, cases: Sequence[Case]) -> Iterator[Answer]:
    for _, video, query in cases:
        found = grounder.ground(video, query, _TOP)
        listed = int((found.scores >= grounder.min_score).sum())
        yield Answer(found.spans, listed, float(found.scores[0]))


def events_found(spans: Floats, events: Floats) -> int:
    """Going down the list, each span takes the remaining event that it overlaps most."""
    left = events
    for span in spans:
        if (overlaps := iou(span, left)).max(initial=0) >= _EVENT_IOU:
            left = np.delete(left, overlaps.argmax(), axis=0)
    return len(events) - len(left)


def cells(cases: Sequence[Case], answers: Sequence[Answer]) -> list[str]:
    pairs = [(case[0], answer) for case, answer in zip(cases, answers, strict=True)]
    is_present = np.array([len(example.windows) > 0 for example, _ in pairs])
    is_answered = np.array([answer.listed > 0 for answer in answers])
    overlaps = np.array([overlap(answer.spans[0], example) for example, answer in pairs])
    present = [case for case in cases if len(case[0].windows)]
    scores = [a.score for e, a in pairs if a.score is not None and len(e.windows)]
    right = sum(events_found(a.spans[: a.listed], e.windows) for e, a in pairs)
    listed_and_true = sum(a.listed + len(e.windows) for e, a in pairs)
    refused = ~is_answered[~is_present]
    return [
        described({"": overlaps[is_present]}, present).strip(),
        f"{100 * np.mean(overlaps[is_present] >= 0.5):.1f}",
        f"{np.mean(scores):.2f}" if scores else "",
        f"{2 * right / listed_and_true:.2f}",
        f"{is_answered[is_present].mean():.0%}" if scores else "",
        f"{refused.sum()} of {len(refused)}" if scores and len(refused) else "",
    ]


def print_row(*values: str) -> None:
    print("|", " | ".join(values), "|", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--set", action="append", nargs="+", required=True, dest="sets")
    parser.add_argument("--quality", type=Quality, default=DEFAULT_QUALITY)
    parser.add_argument("--models", nargs="+", default=[*SHIPPED_MODELS, SIMILARITY])
    arguments = parser.parse_args()
    grounders = {f"`{model}`": load_grounder(model) for model in arguments.models}
    print_row(*_COLUMNS)
    print("|---" * len(_COLUMNS) + "|")
    for name, videos, *files in arguments.sets:
        cases = [c for f in files for c in read_cases(Path(f), Path(videos), arguments.quality)]
        rows = {model: list(answers_of(grounder, cases)) for model, grounder in grounders.items()}
        for method, baseline in BASELINES.items():
            found = (baseline(video, query)[:_TOP] for _, video, query in cases)
            rows[method] = [Answer(spans, len(spans)) for spans in found]
        for number, (method, answers) in enumerate(rows.items()):
            print_row("" if number else name, method, *cells(cases, answers))


if __name__ == "__main__":
    main()
