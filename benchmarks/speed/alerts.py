"""Times `find --watch` on a camera's files of 10 s that arrive in real time, with one restart.

    python -m benchmarks.speed.alerts PIECES LABELS QUERY

PIECES is a folder of those files. LABELS has the QUERY, with its times in the whole recording.
"""

import argparse
import json
import os
import shutil
import subprocess
import sys
import tempfile
import threading
import time
from pathlib import Path

import numpy as np

from vidspan.core.spans import RIGHT_IOU, pairwise_iou
from vidspan.datasets.annotations.reader import read_annotations

_FILE_SECONDS, _LAST_WAIT_SECONDS = 10, 35


def start(query: str, folder: Path, home: Path, alerts: list) -> subprocess.Popen:
    command = [sys.executable, "-m", "vidspan", "find", query, str(folder), "--watch", "--json"]
    environment = os.environ | {"VIDSPAN_HOME": str(home)}
    process = subprocess.Popen(command, env=environment, stdout=subprocess.PIPE, text=True)

    def read() -> None:
        for line in process.stdout:
            alerts.append((time.monotonic(), json.loads(line)))

    threading.Thread(target=read, daemon=True).start()
    return process


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("pieces", type=Path)
    parser.add_argument("labels", type=Path)
    parser.add_argument("query")
    arguments = parser.parse_args()
    files, alerts = sorted(arguments.pieces.iterdir()), []
    (events,) = (
        e.windows for e in read_annotations(arguments.labels) if e.query == arguments.query
    )
    with tempfile.TemporaryDirectory() as scratch:
        (folder := Path(scratch, "camera")).mkdir()
        watch = arguments.query, folder, Path(scratch, "home"), alerts
        process, began = start(*watch), time.monotonic()
        try:
            for count, file in enumerate(files, 1):
                time.sleep(max(began + count * _FILE_SECONDS - time.monotonic(), 0))
                shutil.copyfile(file, folder / file.name)
                if count == len(files) // 2:
                    process.kill()
                    process.wait()
                    process = start(*watch)
            time.sleep(_LAST_WAIT_SECONDS)
        finally:
            process.kill()

    starts = {file.name: number * _FILE_SECONDS for number, file in enumerate(files)}
    spans = []
    for _, alert in alerts:
        first, last = (alert.get("parts", [alert])[end] for end in (0, -1))
        ends = (first, "start"), (last, "end")
        spans.append([starts[Path(part["video"]).name] + part[side] for part, side in ends])
    is_of = pairwise_iou(events, np.reshape(spans, (-1, 2))) >= RIGHT_IOU
    for (start_time, end_time), own in zip(events, is_of, strict=True):
        delays = [f"{alerts[n][0] - began - end_time:.0f} s" for n in np.flatnonzero(own)]
        print(f"{start_time:g} to {end_time:g} s: reported after {', '.join(delays) or 'never'}")
    print("Other alerts:", np.round(spans, 1)[~is_of.any(axis=0)].tolist())


if __name__ == "__main__":
    main()
