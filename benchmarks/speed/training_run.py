"""Times the real trainer's steps, and how much of each it waits for data.

    python -m benchmarks.speed.training_run ANNOTATIONS RECIPE [KEY=VALUE ...] [--from-disk]

ANNOTATIONS and the generated features are as in `speed/full_size.py`. The last epoch is timed, and
`data.limit` sets its length.
"""

import argparse
import math
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from unittest.mock import patch

import torch

from benchmarks.speed.full_size import RECIPES, generate_features
from vidspan.core.machine import reduce_page_faults
from vidspan.core.progress import Progress, Report
from vidspan.training import study
from vidspan.training.data import benchmark as data
from vidspan.training.data.splits import read_splits
from vidspan.training.loop.loader import BatchLoader
from vidspan.training.recipe import load_recipe


class Stopwatch(Progress):
    """Records when each step ends and how long each batch is waited for, in the latest epoch."""

    def __init__(self) -> None:
        self.ends: list[float] = []
        self.waits: list[float] = []

    @contextmanager
    def task(self, label: str, total: float | None = None, done: float = 0) -> Iterator[Report]:
        def report(epochs: float) -> None:
            if label.startswith("Training"):
                if epochs % 1 == 0 and torch.cuda.is_available():
                    torch.cuda.synchronize()
                self.ends.append(time.perf_counter())

        yield report

    def watch(self, batches: Iterator[object]) -> Iterator[object]:
        self.ends, self.waits = [time.perf_counter()], []
        asked = self.ends[0]
        for batch in batches:
            self.waits.append(time.perf_counter() - asked)
            yield batch
            asked = time.perf_counter()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("annotations", type=Path)
    parser.add_argument("recipe", choices=RECIPES)
    parser.add_argument("changes", nargs="*")
    parser.add_argument(
        "--from-disk", action="store_true", help="as if no features fitted in memory"
    )
    arguments = parser.parse_args()
    reduce_page_faults()
    if arguments.from_disk:
        patch.object(data, "usable_memory", lambda: 0).start()
    name, (folder, extra) = arguments.recipe, RECIPES[arguments.recipe]
    stopwatch, batches = Stopwatch(), BatchLoader.__iter__
    with tempfile.TemporaryDirectory() as root:
        changes = [f"data.root={root}", f"data.annotations={arguments.annotations / folder}"]
        changes += extra
        whole = load_recipe(name, [*changes, *arguments.changes, "data.limit=none"])
        changes += ["data.limit=320", "data.validation=none", "data.test=none", "train.epochs=2"]
        changes += ["train.save_seconds=1e9", *arguments.changes]
        steps = math.ceil(len(read_splits(whole.data)["train"]) / whole.train.batch_size)
        generate_features(name, changes)
        began = time.perf_counter()
        with patch.object(BatchLoader, "__iter__", lambda self: stopwatch.watch(batches(self))):
            study.train(name, changes, Path(root, "run"), progress=stopwatch)

    seconds = stopwatch.ends[-1] - stopwatch.ends[0]
    step, waited = seconds / len(stopwatch.waits), sum(stopwatch.waits) / seconds
    print(
        f"{name} {' '.join(arguments.changes)}: {1000 * step:.1f} ms a step, {waited:.1%} of it "
        f"waiting for data; {steps * step:.0f} s for a whole epoch; "
        f"{stopwatch.ends[0] - began:.0f} s before the timed epoch"
    )


if __name__ == "__main__":
    main()
