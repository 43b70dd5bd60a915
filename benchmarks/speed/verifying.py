"""Times what a second look adds to a search, with the model loaded and no frame seen before.

python -m benchmarks.speed.verifying VIDEOS [--searches 20]

VIDEOS is what `benchmarks.data.questions` made. Each search is of another video.
"""

import argparse
import random
import resource
import statistics
import time
from pathlib import Path

from benchmarks.common.questions import FOLDER, read_lines
from vidspan import Library
from vidspan.core.files import VIDEO_SUFFIXES
from vidspan.library.files.folders import locate


def peak_gigabytes() -> float:
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e6  # Linux counts in kilobytes


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("videos", type=Path)
    parser.add_argument("--searches", type=int, default=20)
    arguments = parser.parse_args()
    questions = read_lines(FOLDER / "development.jsonl")
    random.Random(0).shuffle(questions)
    queries = dict(list({q["vid"]: q["query"] for q in questions}.items())[: arguments.searches])
    files = locate(queries, arguments.videos, VIDEO_SUFFIXES)
    (library := Library()).index(list(files.values()))

    def seconds(query: str, within: list[Path], verify: str) -> float:
        began = time.perf_counter()
        library.search(query, within=within, verify=verify)
        return time.perf_counter() - began

    alone = [(query, [files[video]]) for video, query in queries.items()]
    together = [(query, list(files.values())) for query in ("a dog", "a kitchen", "a man walks")]
    for search in (*alone, *together):
        seconds(*search, "off")
    memory = peak_gigabytes()
    print(f"The first, which loads the verifier: {seconds('a cat', alone[0][1], 'auto'):.1f} s")
    for name, searches in (("One video", alone), ("All as a library", together)):
        added = [seconds(*search, "auto") - seconds(*search, "off") for search in searches]
        print(
            f"{name}: a median of {statistics.median(added):.2f} s more, {max(added):.2f} at most"
        )
    print(f"Peak memory: {memory:.2f} GB without it, {peak_gigabytes():.2f} GB with it")


if __name__ == "__main__":
    main()
