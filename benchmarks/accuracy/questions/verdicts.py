"""Simulates a user's verdicts, and scores the occurrences that they have not yet found.

    python -m benchmarks.accuracy.questions.verdicts VIDEOS [--test]

The user judges the first three results: what is right is accepted with its true ends, and the rest
rejected. The baseline is the first list without what was judged.

Last comes the share of other scenes' videos that have a match, once a result has been accepted.
Few of them show what was asked for, so that share should not rise.
"""

import argparse
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from itertools import chain, islice
from pathlib import Path

import numpy as np

from benchmarks.accuracy.questions.methods import Current
from benchmarks.accuracy.questions.sets import LabelledSet, question_set
from vidspan.core.features import QueryFeatures
from vidspan.core.progress import SILENT, stderr_progress
from vidspan.core.spans import RIGHT_IOU, Floats, as_spans, pairwise_iou
from vidspan.core.verdicts import Judged
from vidspan.datasets.example import Example
from vidspan.encoders.model_ref import Encoders
from vidspan.library.extraction.extractor import Extractor
from vidspan.metrics import bootstrap
from vidspan.metrics.answers import greedy_hits
from vidspan.models.auto.feedback.examples import Examples
from vidspan.search.pipeline import Limits
from vidspan.search.verdicts import Verdicts
from vidspan.streams.frames.stream import FrameStream
from vidspan.streams.spec import IndexOptions
from vidspan.training.scorer.feedback import judged_in_order, unfound

_VERDICTS, _LISTED = 3, 50
_OTHER_VIDEOS = 5  # for each question
_NAME = "our usual"  # a sentence that says nothing to the encoder

_Trial = tuple[str, str, float, float]


def average_precision(listed: Floats, truth: Floats) -> float:
    hits = greedy_hits(pairwise_iou(listed, truth)[None], np.array([RIGHT_IOU])).ravel()
    return 100 * float((hits * hits.cumsum() / np.arange(1, len(hits) + 1)).sum() / len(truth))


def search(
    labelled: LabelledSet,
    example: Example,
    query: QueryFeatures,
    judged: Judged,
    examples: Examples | None = None,
    min_score: float | None = 0,
) -> Floats:
    """The moments that were not accepted. Without `examples`, nothing is learnt from verdicts."""
    model = Current("auto").model_for(example)
    streams = [FrameStream(IndexOptions(model.encoders))]
    searcher = model.searcher(query.text, streams, SILENT, features=query)
    verdicts = Verdicts({"": judged}, examples, model.grounder.feedback)
    found = replace(searcher, verdicts=verdicts).search_features(
        labelled.videos[example.video], Limits(min_score=min_score)
    )
    return as_spans([(m.start, m.end) for m in islice(found, _LISTED) if not m.is_accepted])


def trials(labelled: LabelledSet, name: QueryFeatures) -> Iterator[_Trial]:
    """Yields a kind of trial, a scene, and the average precision without and with learning."""
    for example in stderr_progress().each("Judging", labelled.answerable):
        video, query = labelled.videos[example.video], labelled.queries[example.query]
        truth = example.windows
        judged = judged_in_order(search(labelled, example, query, Judged())[:_VERDICTS], truth)
        cases = [("Any question with several occurrences", query, judged)] * (len(truth) > 1)
        cases += [("Recurring questions", query, judged)] * (example.kind == "recurring")
        cases += [("One occurrence, which was not found", query, judged)] * (len(truth) == 1)
        if len(truth) > 1:
            marked = Judged(accepted=truth[: min(len(truth) - 1, _VERDICTS)])
            cases.append(("An unknown name, with up to three spans marked", name, marked))
        for kind, asked, given in cases:
            if len(rest := unfound(truth, given)):
                before = search(labelled, example, asked, given)
                after = search(labelled, example, asked, given, Examples.of([(video, given)]))
                yield kind, example.scene, *(average_precision(x, rest) for x in (before, after))


def trials_elsewhere(labelled: LabelledSet) -> Iterator[_Trial]:
    """As `trials`, but each figure is 100 if another scene's video has a match, or else 0."""
    generator = np.random.default_rng(0)
    scenes = {example.video: example.scene for example in labelled.examples}
    for example in stderr_progress().each("Searching elsewhere", labelled.answerable):
        video, query = labelled.videos[example.video], labelled.queries[example.query]
        listed = search(labelled, example, query, Judged())[:_VERDICTS]
        judged = judged_in_order(listed, example.windows)
        if not len(judged.accepted):
            continue
        learnt = Examples.of([(video, judged)])
        others = [name for name, scene in scenes.items() if scene != example.scene]
        for name in generator.choice(others, _OTHER_VIDEOS, replace=False):
            elsewhere = replace(example, video=name)
            before = search(labelled, elsewhere, query, Judged(), min_score=None)
            after = search(labelled, elsewhere, query, Judged(), learnt, min_score=None)
            shares = 100.0 * bool(len(before)), 100.0 * bool(len(after))
            yield "Videos of other scenes with a match", example.scene, *shares


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("videos", type=Path)
    parser.add_argument("--test", action="store_true")
    arguments = parser.parse_args()
    extractor = Extractor(Encoders.named(), progress=stderr_progress())
    labelled = question_set(
        "test" if arguments.test else "development", arguments.videos, extractor
    )
    by_kind = defaultdict(list)
    (name,) = extractor.queries([_NAME])
    for kind, *row in chain(trials(labelled, name), trials_elsewhere(labelled)):
        by_kind[kind].append(row)
    for kind, rows in sorted(by_kind.items()):
        scenes, before, after = zip(*rows, strict=True)
        gains = np.subtract(after, before)
        ((low, high),) = bootstrap.intervals(gains[:, None], np.ones(len(gains)), list(scenes))
        print(
            f"| {kind} | {len(rows)} | {np.mean(before):.1f} | {np.mean(after):.1f} "
            f"| {gains.mean():+.1f} [{low:.1f}, {high:.1f}] |"
        )


if __name__ == "__main__":
    main()
