"""Scores the questions about fixed cameras, as they are or as recorders would write them.

python -m benchmarks.accuracy.questions.cameras VIDEOS [--test] [--models MODEL...] [--pieces OUT]

OUT is what `benchmarks.data.pieces` made.
"""

import argparse
from collections.abc import Iterator
from dataclasses import replace
from itertools import groupby
from pathlib import Path

import numpy as np

from benchmarks.accuracy.questions import tables
from benchmarks.accuracy.questions.methods import Baseline, Current, Released
from benchmarks.accuracy.questions.sets import LabelledSet, question_set
from benchmarks.common.baselines import BASELINES
from benchmarks.data.pieces import WAYS, cameras
from vidspan.api.engine import Engine
from vidspan.api.finding import indexed_scope
from vidspan.api.request import Request
from vidspan.api.videos import checked_videos
from vidspan.core.progress import SILENT, stderr_progress
from vidspan.datasets.predictions import MATCHES_LISTED, Prediction
from vidspan.encoders.model_ref import Encoders
from vidspan.library.extraction.extractor import Extractor
from vidspan.library.store.feature_store import default_home
from vidspan.media.container import probe_duration
from vidspan.metrics.search_report import compare_searches, score_search
from vidspan.streams.frames.stream import FrameStream
from vidspan.streams.spec import IndexOptions


def in_pieces(method: Current, labelled: LabelledSet, folder: Path) -> Iterator[Prediction]:
    """Searches each camera's folder, and gives times from the start of its first file."""
    engine, options = Engine(default_home(), stderr_progress()), IndexOptions(Encoders.named())
    for name, examples in groupby(labelled.examples, lambda example: example.video):
        files = sorted((folder / name).iterdir())
        starts = dict(
            zip(map(str, files), np.cumsum([0, *map(probe_duration, files)]), strict=False)
        )
        paths = [str(folder / name)]
        scope = indexed_scope(engine, paths, checked_videos(paths), options, match="seen")
        for example in examples:
            query = labelled.queries[example.query]
            model = method.model_for(example)
            searcher = model.searcher(query.text, [FrameStream(options)], SILENT, features=query)
            request = Request(query.text, top=MATCHES_LISTED, min_score=0)
            found = engine.search(request, searcher, scope).moments()
            windows = np.array([(m.start, m.end, m.score) for m in found])
            windows[:, :2] += [[starts[moment.video.name]] for moment in found]
            is_match = list(map(Request(query.text).limits.is_match, found))
            yield Prediction(example.qid, windows, None, matches=windows[is_match])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("videos", type=Path)
    parser.add_argument("--test", action="store_true")
    parser.add_argument("--models", nargs="*", default=["auto"])
    parser.add_argument("--pieces", type=Path)
    arguments = parser.parse_args()
    split = "test" if arguments.test else "development"
    every = question_set(split, arguments.videos, Extractor(Encoders.named()))
    own = sorted((e for e in every.examples if e.video in cameras(split)), key=lambda e: e.video)
    labelled, base = replace(every, examples=own), Released("auto")
    methods = [*map(Current, arguments.models), base, Baseline("halfway", BASELINES["halfway"])]
    results = {method: list(method.alone(labelled)) for method in methods}
    tables.print_alone(f"Cameras of the {split} split", own, results, base)

    by_way = {}
    for way in WAYS if arguments.pieces else ():
        by_way[way] = found = list(in_pieces(methods[0], labelled, arguments.pieces / way))
        score = score_search(own, found).overall["event_f1"]
        change = compare_searches(own, found, by_way["whole"]).overall["event_f1"]
        print(f"{way}: event F1 {tables.cell(score)}, {tables.cell(change, with_interval=True)}")


if __name__ == "__main__":
    main()
