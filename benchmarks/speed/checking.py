"""Times `vidspan index` on an unchanged library of generated files, and counts what it reads.

python -m benchmarks.speed.checking [--files 10000]
"""

import argparse
import tempfile
import time
from pathlib import Path

import numpy as np

from benchmarks.common import distractors
from benchmarks.common.measuring import timed
from vidspan import Library
from vidspan.core.features import VideoFeatures, l2_normalise
from vidspan.core.files import SETTLED_SECONDS

_COUNTING = """
import sys
from vidspan.cli.main import main

opened = []
sys.addaudithook(lambda event, given: event == "open" and opened.append(str(given[0])))
try:
    main()
finally:
    data = [path for path in opened if path.endswith(".mp4") or "picture-" in path]
    print(f"Opened {len(data)} videos and feature files")
"""


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--files", type=int, default=10_000)
    generator, edges = np.random.default_rng(0), np.arange(0.0, 16, 3)
    with tempfile.TemporaryDirectory() as work:
        home, videos = Path(work, "home"), Path(work, "videos")
        for number in range(parser.parse_args().files):
            features = VideoFeatures(
                l2_normalise(generator.normal(size=(5, 768))), edges[:-1], edges
            )
            distractors.plant(features, videos / str(number % 10) / f"{number}.mp4", home)
        time.sleep(SETTLED_SECONDS)
        Library(home).index(videos)
        seconds, output = timed("-c", _COUNTING, "index", videos, VIDSPAN_HOME=str(home))
        print(f"{output}\nin {seconds:.1f} s")


if __name__ == "__main__":
    main()
