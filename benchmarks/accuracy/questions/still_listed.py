"""Looks for each right answer of a video alone again, among an hour of other scenes' footage.

    python -m benchmarks.accuracy.questions.still_listed VIDEOS

It asks the development questions, out of fold. The videos join the library.
"""

import argparse
import random
from pathlib import Path

import numpy as np

from benchmarks.accuracy.questions.methods import Current
from benchmarks.accuracy.questions.sets import LabelledSet, question_set
from benchmarks.common.cases import overlap
from vidspan.api.request import Request
from vidspan.core.limits import MAX_RESULTS
from vidspan.core.spans import RIGHT_IOU
from vidspan.datasets.example import Example
from vidspan.encoders.model_ref import Encoders
from vidspan.library.extraction.extractor import Extractor

_HOUR = 3600


def other_footage(example: Example, labelled: LabelledSet) -> list[str]:
    names = sorted({other.video for other in labelled.examples if other.scene != example.scene})
    random.Random(example.scene).shuffle(names)
    seconds = np.cumsum([labelled.videos[name].duration for name in names])
    return names[: np.searchsorted(seconds, _HOUR) + 1]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("videos", type=Path)
    labelled = question_set("development", parser.parse_args().videos, Extractor(Encoders.named()))
    search = Current("auto").library_search(labelled)
    ranks = []
    for example in labelled.answerable:
        request = Request(example.query, top=MAX_RESULTS)
        alone = search(example, request, [example.video])
        if alone and overlap(np.array([alone[0].start, alone[0].end]), example) >= RIGHT_IOU:
            listed = search(example, request, [example.video, *other_footage(example, labelled)])
            same = (n for n, moment in enumerate(listed, 1) if moment.overlap(alone[0]))
            ranks.append(next(same, np.inf))
    print(f"Of {len(ranks)} right answers:")
    for name, last in (("listed", MAX_RESULTS), ("in the first five", 5), ("first", 1)):
        print(f"{np.mean(np.array(ranks) <= last):.1%} are still {name}")


if __name__ == "__main__":
    main()
