"""Fine-tunes on a few of the test questions, as **Train** does, and scores the other questions.

    python -m benchmarks.accuracy.questions.training VIDEOS [--labels 10 50 200] [--draws 5]
        [--halves]

The shipped models have seen none of them. Each draw is scored against the default on the same
questions. The labelled ones are searched as `find` would, with the labels that the model keeps.

`--halves` cuts every true moment to its first half. That is a generated convention for where
moments end, which the default does not have and training can learn.
"""

import argparse
import json
import tempfile
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from benchmarks.accuracy.questions.sets import LabelledSet, question_set
from benchmarks.common.cases import overlap
from vidspan.api.answering import answers
from vidspan.api.engine import Engine, Model
from vidspan.api.predicting import predict
from vidspan.api.request import Request
from vidspan.api.training import train
from vidspan.core.progress import SILENT
from vidspan.core.spans import RIGHT_IOU
from vidspan.datasets.example import Example
from vidspan.encoders.model_ref import Encoders
from vidspan.library.extraction.extractor import Extractor
from vidspan.library.store.feature_store import default_home
from vidspan.streams.frames.stream import FrameStream
from vidspan.streams.spec import IndexOptions


def first_halves(example: Example) -> Example:
    starts, middles = example.windows[:, 0], example.windows.mean(axis=1)
    return replace(example, windows=np.column_stack([starts, middles]))


def first_results(model: Model, labelled: LabelledSet, examples: Sequence[Example]) -> str:
    """Returns two cells: right first and mIoU, in percent."""
    ious = []
    for example in examples:
        video, query = labelled.videos[example.video], labelled.queries[example.query]
        ious.append(overlap(predict(model, example, video, query).windows[0, :2], example))
    return f"{100 * np.mean(np.array(ious) >= RIGHT_IOU):.1f} | {100 * np.mean(ious):.1f}"


def right_when_searched(model: Model, labelled: LabelledSet, examples: Sequence[Example]) -> float:
    engine, streams = Engine(default_home(), SILENT), [FrameStream(IndexOptions(model.encoders))]
    are_right = []
    for example in examples:
        query, scope = (
            labelled.queries[example.query],
            engine.scope([str(labelled.files[example.video])]),
        )
        searcher = model.searcher(query.text, streams, SILENT, features=query)
        (answer,) = answers(engine, [Request(query.text, top=1)], [searcher], scope, None)
        ious = [overlap(np.array([m.start, m.end]), example) for m in answer.found]
        are_right.append(max(ious, default=0) >= RIGHT_IOU)
    return 100 * float(np.mean(are_right))


def trained_on(examples: Sequence[Example], videos: Path, folder: Path) -> tuple[Model, str]:
    records = (
        {"query": e.query, "vid": e.video, "relevant_windows": e.windows.tolist()} for e in examples
    )
    (folder / "labels.jsonl").write_text("".join(json.dumps(one) + "\n" for one in records))
    changes = [f"data.videos={videos}", f"data.labels={folder / 'labels.jsonl'}"]
    metrics = train("finetune", changes, folder / "run")
    return Model.load(folder / "run", None), metrics["against_default"]["verdict"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("videos", type=Path)
    parser.add_argument("--labels", type=int, nargs="+", default=[10, 50, 200])
    parser.add_argument("--draws", type=int, default=5)
    parser.add_argument("--halves", action="store_true")
    arguments = parser.parse_args()
    labelled = question_set("test", arguments.videos, Extractor(Encoders.named()))
    default = Model.load(None, None)
    questions = labelled.answerable
    if arguments.halves:
        questions = list(map(first_halves, questions))
    print("| Labels | Draw | Verdict | Default: right | mIoU | Trained: right | mIoU | Labelled |")
    for count in arguments.labels:
        for draw in range(arguments.draws):
            shuffled = np.random.default_rng([count, draw]).permutation(questions)
            own, others = shuffled[:count], shuffled[count:]
            with tempfile.TemporaryDirectory() as folder:
                model, verdict = trained_on(own, arguments.videos, Path(folder))
                before, after = (first_results(one, labelled, others) for one in (default, model))
                known = right_when_searched(model, labelled, own)
            row = f"| {count} | {draw} | {verdict} | {before} | {after} | {known:.1f} |"
            print(row, flush=True)


if __name__ == "__main__":
    main()
