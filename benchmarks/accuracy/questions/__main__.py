"""Scores models beside the baselines and the last release, on every set.

    python -m benchmarks.accuracy.questions VIDEOS [--public DATA] [--models MODEL...] [--test]

VIDEOS is what `benchmarks.data.questions` made. DATA holds `web`, `cameras` and `reels`. The videos
join the library, so give this a VIDSPAN_HOME of its own.
"""

import argparse
from pathlib import Path

from benchmarks.accuracy.questions import tables
from benchmarks.accuracy.questions.methods import Baseline, Current, Method, Released
from benchmarks.accuracy.questions.sets import POOLED, public_sets, question_set
from benchmarks.common.baselines import BASELINES
from vidspan.core.progress import stderr_progress
from vidspan.encoders.model_ref import Encoders
from vidspan.library.extraction.extractor import Extractor


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("videos", type=Path)
    parser.add_argument("--public", type=Path)
    parser.add_argument("--models", nargs="*", default=["auto"])
    parser.add_argument("--test", action="store_true", help="Score the test split, and no other.")
    arguments = parser.parse_args()

    extractor = Extractor(Encoders.named(), progress=stderr_progress())
    sets = [question_set("test" if arguments.test else "development", arguments.videos, extractor)]
    if arguments.public and not arguments.test:
        sets += public_sets(arguments.public, extractor)
    base = Released("similarity")
    methods: list[Method] = [
        *map(Current, arguments.models),
        Released("auto"),
        base,
        *(Baseline(name, spans) for name, spans in BASELINES.items()),
    ]

    pooled_examples, pooled = [], {method: [] for method in methods}
    for labelled in sets:
        alone = {method: list(method.alone(labelled)) for method in methods}
        tables.print_alone(labelled.name, labelled.examples, alone, base)
        if labelled is sets[0]:
            tables.print_by_kind(labelled.name, labelled.examples, alone)
        in_library = {method: list(method.in_library(labelled)) for method in methods}
        tables.print_library(labelled.name, labelled.answerable, in_library)
        if labelled.name in POOLED:
            pooled_examples += labelled.examples
            for method in methods:
                pooled[method] += alone[method]
    if len(sets) > 1:
        tables.print_alone(" + ".join(POOLED), pooled_examples, pooled, base)


if __name__ == "__main__":
    main()
