"""What the benchmarks of accuracy share: labelled features, and metrics for a model's answers."""

from collections.abc import Sequence
from itertools import groupby, islice
from pathlib import Path

import numpy as np

from vidspan.core.files import VIDEO_SUFFIXES
from vidspan.core.progress import stderr_progress
from vidspan.core.quality import DEFAULT_QUALITY, Quality
from vidspan.core.spans import Floats, iou
from vidspan.datasets.annotations.reader import read_annotations
from vidspan.datasets.example import Example
from vidspan.encoders.model_ref import Encoders
from vidspan.library.extraction import annotated
from vidspan.library.extraction.annotated import Case
from vidspan.library.extraction.extractor import Extractor
from vidspan.library.files.folders import files_in
from vidspan.metrics.bootstrap import intervals
from vidspan.models.grounder import Grounder


def read_cases(
    annotations: Path, folder: Path, quality: Quality = DEFAULT_QUALITY, most: int | None = None
) -> list[Case]:
    """Loads the cases whose videos are in the folder, with at most `most` queries per moment."""
    names = {path.stem for path in files_in(folder, VIDEO_SUFFIXES)}
    examples = [example for example in read_annotations(annotations) if example.video in names]
    moments = groupby(examples, lambda example: (example.video, str(example.windows)))
    examples = [example for _, group in moments for example in islice(group, most)]
    extractor = Extractor(Encoders.named(), quality, stderr_progress())
    return list(annotated.cases(examples, folder, extractor, is_video=True))


def overlap(span: Floats, example: Example) -> float:
    return float(iou(span, example.windows).max(initial=0.0))


def best_answers(grounder: Grounder, cases: Sequence[Case]) -> Floats:
    """(2, cases): the IoU and the score of each one's best moment."""
    best = [(example, grounder.ground(video, query, 1)) for example, video, query in cases]
    return np.array([(overlap(found.spans[0], e), found.scores[0]) for e, found in best]).T


def described(values: dict[str, Floats], cases: Sequence[Case]) -> str:
    """Formats each metric's mean, with its 95% interval over videos."""
    table, videos = 100 * np.column_stack([*values.values()]), [case[0].video for case in cases]
    ends = (
        f" [{e[0]:.1f}, {e[1]:.1f}]" if e else ""
        for e in intervals(table, np.ones(len(table)), videos)
    )
    return "  ".join(map("{} {:.1f}{}".format, values, table.mean(axis=0), ends))
