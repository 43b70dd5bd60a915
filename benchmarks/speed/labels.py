"""Times saving a label in files of generated labels, beside one synced write of a line.

python -m benchmarks.speed.labels
"""

import json
import os
import statistics
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

from vidspan.datasets.annotations.labels import Entry
from vidspan.library.labels import Label, Labels

SAVES = 200


def entry(number: int) -> Entry:
    video = number // 20
    return Entry(f"{video:064x}", f"query {number}", f"/footage/{video}.mp4", 300.0, ((1.0, 2.0),))


def milliseconds(save: Callable[[int], object]) -> float:
    times = []
    for number in range(SAVES):
        began = time.perf_counter()
        save(number)
        times.append(time.perf_counter() - began)
    return 1000 * statistics.median(times)


def measure(file: Path, count: int) -> None:
    file.write_text("".join(json.dumps(entry(n).record()) + "\n" for n in range(count)))
    began, labels = time.perf_counter(), Labels(file)
    labels.entries()
    opening = time.perf_counter() - began
    saving = milliseconds(lambda n: labels.change(None, Label(entry(n % 100), "accept", (n, 300))))
    labels.export()
    with file.with_suffix(".plain").open("ab", buffering=0) as plain:
        baseline = milliseconds(lambda _: (plain.write(bytes(250)), os.fsync(plain.fileno())))
    print(f"{count:>7,} labels: open {opening:.2f} s, save {saving:.2f} ms, line {baseline:.2f} ms")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        for size in (100, 1000, 10_000, 100_000):
            measure(Path(folder, f"{size}.jsonl"), size)
