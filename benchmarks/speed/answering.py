"""Times what a user waits for once a video is stored, each against a baseline.

    python -m benchmarks.speed.answering PREDICTIONS ANNOTATIONS

The two files are for `evaluate`. Each pair is timed in turns, and the medians are given.
"""

import argparse
import compileall
import os
import statistics
import tempfile
import timeit
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

import numpy as np

import vidspan
from benchmarks.common.measuring import default_encoder, sample_clip, timed
from vidspan.core.features import FrameChange, VideoFeatures, l2_normalise
from vidspan.models.loading import load_grounder

_QUERY = "a taxi in traffic"
_LOAD_MODEL = """
import sys, transformers
transformers.logging.set_verbosity_error()
transformers.logging.disable_progress_bar()
transformers.AutoModel.from_pretrained(sys.argv[1])
"""
_PARSE_FILES = """
import json, sys, numpy
for path in sys.argv[1:]:
    records = [json.loads(line) for line in open(path)]
"""


def compare(
    what: str, ours: Callable[[], object], other: Callable[[], object], rounds: int
) -> None:
    """The first round warms up."""
    times = [[timeit.timeit(way, number=1) for way in (ours, other)] for _ in range(rounds + 1)]
    first, second = map(statistics.median, zip(*times[1:], strict=True))
    print(
        f"{what}: {first:.3f} s against {second:.3f} s, or {first / second:.2f} times", flush=True
    )


def an_hour(seconds_per_clip: int, dim: int) -> VideoFeatures:
    generator = np.random.default_rng(0)
    edges, steps = np.arange(0.0, 3601, seconds_per_clip), np.arange(0, 3600, 0.25)
    embeddings = l2_normalise(generator.normal(size=(len(edges) - 1, dim)))
    change = FrameChange(steps, *generator.exponential(0.02, (2, len(steps))))
    return VideoFeatures(embeddings, edges[:-1] + 0.5, edges, change)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", type=Path, nargs=2)
    files = parser.parse_args().files
    compare(
        "evaluate, and parsing its files",
        lambda: timed("-m", "vidspan", "evaluate", *files),
        lambda: timed("-c", _PARSE_FILES, *files),
        rounds=21,
    )
    compileall.compile_dir(
        vidspan.__path__[0], quiet=1
    )  # as installing does, and did for the other
    encoder, clip = default_encoder(), sample_clip("bikes.mp4")
    with tempfile.TemporaryDirectory() as home:
        compare(
            "a new query, and loading the model with transformers",
            lambda: timed("-m", "vidspan", "find", _QUERY, clip, VIDSPAN_HOME=home),
            lambda: timed("-c", _LOAD_MODEL, os.fspath(encoder.source.fetch())),
            rounds=5,
        )
    grounder, (query,) = load_grounder(None), encoder.encode_queries([_QUERY])
    for seconds in (3, 1):
        video = an_hour(seconds, len(query.embedding))
        compare(
            f"grounding in an hour of {seconds} s clips, and encoding the query",
            # A copy, as the grounder caches each video's feature pyramid.
            lambda video=video: grounder.ground(replace(video), query, 5),
            lambda: encoder.encode_queries([_QUERY]),
            rounds=11,
        )


if __name__ == "__main__":
    main()
