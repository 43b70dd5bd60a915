"""Searches the dev reels as one library, and then hidden among generated distractors.

    python benchmarks/library.py REELS WORK [--hours 100 1000] [--queries 200]

REELS has dev.jsonl, dev/, train.jsonl and train/. WORK needs 3.5 MB for each hour. Exhaustive
search gives the grounder the whole library at once, and needs 24 MB of memory for each hour.
Its features are in memory and all query-independent work is done before it is timed.
"""

import argparse
import multiprocessing
import os
import resource
import time
from collections.abc import Callable, Sequence
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np

import libraries
from cases import described, read_cases
from vidspan import Library, Moment
from vidspan.datasets.example import Example
from vidspan.library.extraction.annotated import Case
from vidspan.library.inventory import size_of
from vidspan.search.duplicates import drop_duplicates
from vidspan.search.grounding import rerank
from vidspan.search.montage import Montage
from vidspan.search.ranking import rank
from vidspan.streams.frames.stream import FrameStream, unpack_frames
from vidspan.streams.retriever import Candidate
from vidspan.streams.spec import IndexOptions

_TOP = 10


def in_subprocess(work: Callable[..., Any], *arguments: object) -> tuple[Any, float]:
    """Runs `work` in a new process. Returns its result and its peak memory in GB."""
    with ProcessPoolExecutor(1, multiprocessing.get_context("forkserver")) as process:
        return process.submit(_with_memory, work, *arguments).result()


def _with_memory(work: Callable[..., Any], *arguments: object) -> tuple[Any, float]:
    return work(*arguments), resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e6


def answers(search: Callable[[Example], list[Moment]], cases: Sequence[Case]) -> np.ndarray:
    """(3, cases): the correct moment's rank, the best score, and the seconds taken."""
    rows = []
    with libraries.with_queries_encoded(cases):
        search(cases[0][0])
        for example, *_ in cases:
            began, moments = time.perf_counter(), search(example)
            seconds = time.perf_counter() - began
            rows.append((libraries.correct_rank(moments, example), moments[0].score, seconds))
    return np.array(rows).T


def index(home: Path, folders: list[Path]) -> float:
    began = time.perf_counter()
    Library(home, progress=False).index(folders)
    return time.perf_counter() - began


def two_stages(home: Path, cases: Sequence[Case], absent: Sequence[Case]) -> list[np.ndarray]:
    """Times the normal search. A query is made absent by leaving its reel out."""
    library = Library(home)
    library.search("so that the text encoder is in memory")
    search = partial(library.search, top=_TOP, min_score=0)
    reels = sorted((home.parent / "videos" / "reels").iterdir())
    others = sorted((home.parent / "videos").glob("up-to-*"))

    def without_its_reel(example: Example) -> list[Moment]:
        indexed = [folder for folder in others if library.videos(next(folder.iterdir()))]
        return search(
            example.query, within=indexed + [r for r in reels if r.stem != example.video], top=1
        )

    return [
        answers(lambda example: search(example.query), cases),
        answers(without_its_reel, absent),
    ]


def exhaustively(home: Path, cases: Sequence[Case]) -> np.ndarray:
    library = Library(home)
    engine, model = library._engine, library._model
    index = engine.scope().index(FrameStream(IndexOptions(model.encoders)))
    segments = [
        Candidate(video, 0.0, 0.0, 0.0, (), features=unpack_frames(index.read(key)))
        for key, video in index.videos.items()
    ]
    montage, queries = Montage(segments, cases[0][2]), {e.query: query for e, _, query in cases}

    def search(example: Example) -> list[Moment]:
        found = rerank(
            montage, queries[example.query], model.grounder, index.other_seconds, 2 * _TOP
        )
        best = islice(drop_duplicates(rank([list(found)])), _TOP)
        return [Moment(c.video.name, c.start, c.end, c.score) for c in best]

    return answers(search, cases)


def report(name: str, found: np.ndarray, cases: Sequence[Case]) -> None:
    recalls = {f"top {count}": 1.0 * (found[0] <= count) for count in (1, 5, 10)}
    median, slow = np.quantile(found[2], [0.5, 0.95])
    print(f"  {name}, {len(cases)} queries: {described(recalls, cases)}")
    print(f"    median {median:.3f} s, 95% within {slow:.3f} s", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    for name in ("reels", "work"):
        parser.add_argument(name, type=Path)
    parser.add_argument("--hours", type=int, nargs="*", default=[100, 1000])
    parser.add_argument("--queries", type=int, default=200)
    parser.add_argument("--exhaustive", type=int, help="fewer queries for that")
    arguments = parser.parse_args()
    reels, videos = arguments.reels, arguments.work / "videos"
    dev, library = (
        read_cases(reels / "dev.jsonl", reels / "dev"),
        libraries.new_library(arguments.work),
    )
    libraries.plant_reels(dev, videos / "reels", home := library.home)
    some, sizes = dev[:: len(dev) // arguments.queries], {0: []}
    if arguments.hours:
        training = read_cases(reels / "train.jsonl", reels / "train", most=1)
        sizes |= libraries.plant_distractors(training, arguments.hours, videos, home)
    lowest = library._model.grounder.min_score

    for hours, folders in sizes.items():
        seconds, memory = in_subprocess(index, home, [videos / "reels", *folders])
        print(f"The dev reels and {hours} generated hours, {len(library.videos())} files")
        print(f"  cataloguing and indexing what is new: {seconds:.0f} s, {memory:.2f} GB")
        cases = some if hours else dev
        (found, absent), memory = in_subprocess(
            two_stages, home, cases, some[::2] if hours else some
        )
        report(f"two stages in {memory:.2f} GB", found, cases)
        answered, refused = (found[1] >= lowest).mean(), (absent[1] < lowest).mean()
        print(f"    answered {answered:.1%}; of {absent.shape[1]} absent, refused {refused:.1%}")
        if hours:
            few = cases[:: max(len(cases) // (arguments.exhaustive or len(cases)), 1)]
            report("two stages on as many", found[:, :: len(cases) // len(few)], few)
            found, memory = in_subprocess(exhaustively, home, few)
            report(f"exhaustive in {memory:.1f} GB", found, few)
    hours = sum(video.duration for video in library.videos()) / 3600
    for part in sorted(os.listdir(home)):  # noqa: PTH208
        size = size_of(home / part) or (home / part).stat().st_size
        print(f"{part}: {size / hours / 1e6:.3f} MB an hour")


if __name__ == "__main__":
    main()
