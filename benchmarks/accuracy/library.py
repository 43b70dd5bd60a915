"""Searches labelled videos as one library, or hidden among generated distractors.

    python -m benchmarks.accuracy.library LABELS VIDEOS WORK [--every N]
        [--hours 1000 --distractors TRAINING_LABELS TRAINING_FEATURES]

WORK needs 3.5 MB for each hour, and is reused if it is there. A query is made absent by leaving its
video out. The baseline takes 16 s round the rows of the index that are most similar to the query.
"""

import argparse
import multiprocessing
import resource
import time
from collections.abc import Callable, Sequence
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from benchmarks.common import distractors
from benchmarks.common.cases import described, overlap, read_cases
from vidspan import Library
from vidspan.api.request import Request
from vidspan.core.probability import logit
from vidspan.datasets.annotations.reader import read_annotations
from vidspan.datasets.example import Example
from vidspan.encoders.model_ref import Encoders
from vidspan.library.extraction import exported
from vidspan.library.extraction.annotated import Case
from vidspan.library.inventory import size_of
from vidspan.search.pipeline import Searcher
from vidspan.search.scope import Scope
from vidspan.streams.candidate import Candidate
from vidspan.streams.frames.stream import FrameStream
from vidspan.streams.spec import IndexOptions

_TOP, _ANSWERED = 10, 0.85
_WINDOW = np.array([-8, 8])  # seconds


def in_subprocess(work: Callable[..., Any], *arguments: object) -> tuple[Any, float]:
    """Runs `work` in a new process. Returns its result and its peak memory in GB."""
    with ProcessPoolExecutor(1, multiprocessing.get_context("forkserver")) as process:
        return process.submit(_with_memory, work, *arguments).result()


def _with_memory(work: Callable[..., Any], *arguments: object) -> tuple[Any, float]:
    return work(*arguments), resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e6


def plant(cases: Sequence[Case], work: Path, hours: int, sources: Sequence[Path]) -> None:
    for name, video in {example.video: video for example, video, _ in cases}.items():
        distractors.plant(video, work / "videos" / "reels" / f"{name}.mp4", work / "home")
    if hours:
        labels, features = sources
        read = {f.stem: exported.read(f, None, Encoders.named()) for f in features.iterdir()}
        clips = distractors.clips_of([(e, read[e.video]) for e in read_annotations(labels)])
        for number, video in enumerate(distractors.videos(clips, hours)):
            stand_in = work / "videos" / f"up-to-{hours}" / f"{number:05}.mp4"
            distractors.plant(video, stand_in, work / "home")


def index(work: Path) -> float:
    began = time.perf_counter()
    Library(work / "home", progress=False).index(work / "videos")
    return time.perf_counter() - began


def plain(embedding: np.ndarray, scope: Scope) -> list[Candidate]:
    frames, found = scope.index(FrameStream(IndexOptions(Encoders.named()))), []
    for cosine, key, position, _ in frames.nearest(embedding, 3 * _TOP):
        span = (frames.read(key).arrays["times"][position] + _WINDOW).clip(min=0)
        moment = Candidate(frames.videos[key], *span, cosine, ())
        found += [] if any(map(moment.overlap, found)) else [moment]
    return found[:_TOP]


def rank_of(moments: Sequence[Candidate], example: Example) -> float:
    """The rank of the first correct moment, counted from 1."""
    for rank, moment in enumerate(moments, 1):
        span = np.array([moment.start, moment.end])
        if Path(moment.video.name).stem == example.video and overlap(span, example) >= 0.5:
            return rank
    return np.inf


def margin(moments: Sequence[Candidate]) -> float:
    """By how much the best of them passes its default threshold, in log-odds."""
    scores, thresholds = logit(np.array([(m.score, m.min_score) for m in moments])).T
    return (scores - thresholds).max()


def search(work: Path, examples: Sequence[Example], has_absent: bool) -> dict[str, np.ndarray]:
    """For each method, (5, queries): rank, best score, seconds, and margin with and without."""
    library, rows = Library(work / "home", progress=False), {"vidspan": [], "plain": []}
    engine, whole = library._engine, library._engine.scope()
    requests = [Request(example.query, top=_TOP, min_score=0) for example in examples]
    searchers = engine.searchers(requests, library._model)
    engine.search(requests[0], searchers[0], whole)

    def ours(request: Request, searcher: Searcher, scope: Scope) -> list[Candidate]:
        return engine.search(request, searcher, scope).moments()

    name, without = None, whole
    for example, request, searcher in zip(examples, requests, searchers, strict=True):
        if has_absent and name != (name := f"{example.video}.mp4"):
            without = whole.only(lambda path, name=name: not path.endswith(name))
        query = next(iter(searcher.retrievers.values())).grounding_query
        methods = {
            "vidspan": (partial(ours, request, searcher), margin),
            "plain": (partial(plain, query.embedding), lambda found: found[0].score),
        }
        for method, (find, strength) in methods.items():
            began, moments = time.perf_counter(), find(whole)
            seconds, absent = time.perf_counter() - began, find(without) if has_absent else moments
            margins = strength(moments), strength(absent)
            rows[method].append((rank_of(moments, example), moments[0].score, seconds, *margins))
    return {method: np.array(measured).T for method, measured in rows.items()}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    for name in ("labels", "videos", "work"):
        parser.add_argument(name, type=Path)
    parser.add_argument("--hours", type=int, default=0)
    parser.add_argument("--distractors", type=Path, nargs=2)
    parser.add_argument("--every", type=int, default=1, help="take every nth query")
    parser.add_argument("--no-absent", action="store_true")
    arguments = parser.parse_args()
    work, cases = arguments.work, read_cases(arguments.labels, arguments.videos)
    if not (work / "home").exists():
        plant(cases, work, arguments.hours, arguments.distractors)
        print("Indexing: {:.0f} s, {:.2f} GB".format(*in_subprocess(index, work)))
        sizes = {part.name: size_of(part) / 1e6 for part in (work / "home").glob("*/")}
        print("MB:", ", ".join(f"{name} {size:.0f}" for name, size in sizes.items()))
    cases, has_absent = cases[:: arguments.every], not arguments.no_absent
    found, memory = in_subprocess(search, work, [case[0] for case in cases], has_absent)
    print(f"{len(cases)} queries, in {memory:.2f} GB")
    for method, (ranks, scores, seconds, present, absent) in found.items():
        print(f"{method}: {described({f'top {n}': 1.0 * (ranks <= n) for n in (1, 5, 10)}, cases)}")
        median, slow = np.quantile(seconds, [0.5, 0.95])
        print(
            f"  median {median:.3f} s, 95% within {slow:.3f} s; mean best score {scores.mean():.2f}"
        )
        if method != "plain":
            print(f"  answered {(present >= 0).mean():.1%}", end="")
            print(f", absent refused {(absent < 0).mean():.1%}" * has_absent)
        if has_absent:
            refused = (absent < np.quantile(present, 1 - _ANSWERED)).mean()
            print(f"  with {_ANSWERED:.0%} answered, absent refused {refused:.1%}")


if __name__ == "__main__":
    main()
