"""Ranks short clips as one library, and times a search of lookalike clips beside that of others.

    python -m benchmarks.accuracy.clips QUERY MATCHING OTHERS [--generated 2000]

MATCHING and OTHERS are folders of clips that do and do not show QUERY. The generated clips are made
from their features: variations of the best one, or blends of any two.
"""

import argparse
import statistics
import tempfile
import timeit
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np
from sklearn.metrics import average_precision_score

from benchmarks.common import distractors
from vidspan import Library
from vidspan.core.features import VideoFeatures, l2_normalise
from vidspan.core.files import VIDEO_SUFFIXES
from vidspan.encoders.model_ref import Encoders
from vidspan.library.extraction.extractor import Extractor
from vidspan.library.files.folders import files_in


def time_generated(query: str, clips: list[VideoFeatures], count: int, *, is_alike: bool) -> None:
    generator = np.random.default_rng(0)
    with tempfile.TemporaryDirectory() as folder:
        home, videos = Path(folder, "home"), Path(folder, "videos")
        for number in range(count):
            clip, other = (clips[n] for n in generator.integers(len(clips), size=2))
            clip, share = (clips[0], 0.1) if is_alike else (clip, 1.0)
            embeddings = l2_normalise(clip.embeddings + share * other.embeddings[0])
            motion = generator.exponential(0.02, len(clip.change.times))
            change = replace(clip.change, whole=motion, local=motion)
            varied = replace(clip, embeddings=embeddings, change=change)
            distractors.plant(varied, videos / f"{number}.mp4", home)
        (library := Library(home, progress=False)).index(videos)
        for top in (10, count):
            search = partial(library.search, query, top=top, min_score=0)
            listed, seconds = (
                len(search()),
                statistics.median(timeit.repeat(search, number=1, repeat=3)),
            )
            print(
                f"{count} {'lookalike' if is_alike else 'other'} clips: {listed} in {seconds:.2f} s"
            )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("query")
    parser.add_argument("folders", type=Path, nargs=2)
    parser.add_argument("--generated", type=int, default=0)
    arguments, extractor = parser.parse_args(), Extractor(Encoders.named())
    query, (matching, others) = (
        arguments.query,
        (files_in(f, VIDEO_SUFFIXES) for f in arguments.folders),
    )
    files, truth = matching + others, np.repeat([1, 0], [len(matching), len(others)])
    (library := Library()).index(arguments.folders)
    search = partial(library.search, query, within=arguments.folders, top=10 * len(files))
    order = [Path(name) for m in search(min_score=0) for name in (m.video, *m.copies)]
    clips, (encoded,) = list(extractor.videos(files)), extractor.queries([query])
    cosines = [clip.embeddings @ encoded.embedding for clip in clips]
    for name, scores in {
        "vidspan": [-order.index(file) for file in files],
        "best frame's cosine": [cosine.max() for cosine in cosines],
        "mean cosine": [cosine.mean() for cosine in cosines],
    }.items():
        print(f"{name}: average precision {100 * average_precision_score(truth, scores):.1f}")
    alone = {file for file in files if search(within=file)}
    for name, listed in (("together", {Path(m.video) for m in search()}), ("one by one", alone)):
        print(
            f"listed {name}: {len(listed & {*matching})} matching, {len(listed & {*others})} others"
        )
    best_first = [clips[n] for n in np.argsort([-cosine.max() for cosine in cosines])]
    for is_alike in (True, False) if arguments.generated else ():
        time_generated(query, best_first, arguments.generated, is_alike=is_alike)


if __name__ == "__main__":
    main()
