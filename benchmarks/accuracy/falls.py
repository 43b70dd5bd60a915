"""Asks "someone falls" of clips with a fall and without, with a second look and without.

    python -m benchmarks.accuracy.falls FALLS LABELS OTHERS...

FALLS holds URFD's `fall-NN-cam0.mp4`, and LABELS is its `urfall-cam0-falls.csv`, in which the
frames of a fall are labelled 0. OTHERS are videos in which nobody falls.
"""

import argparse
import csv
from collections import defaultdict
from pathlib import Path

import vidspan

_QUERY = "someone falls"
_RATE = 30  # frames a second


def read_falls(labels: Path) -> dict[str, tuple[float, float]]:
    times = defaultdict(list)
    with labels.open(newline="") as file:
        for clip, frame, label, *_ in csv.reader(file):
            if label == "0":
                times[f"{clip}-cam0"].append(int(frame) / _RATE)
    return {clip: (min(own), max(own)) for clip, own in times.items()}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("falls", type=Path)
    parser.add_argument("labels", type=Path)
    parser.add_argument("others", type=Path, nargs="+")
    arguments = parser.parse_args()
    spans, clips = read_falls(arguments.labels), sorted(arguments.falls.glob("*.mp4"))
    for verify in ("off", "auto"):
        listed = overlapping = 0
        for clip in clips:
            start, end = spans[clip.stem]
            for first in vidspan.find(_QUERY, clip, top=1, verify=verify):
                listed += 1
                overlapping += first.start < end and start < first.end
        matched = [v.stem for v in arguments.others if vidspan.find(_QUERY, v, verify=verify)]
        print(f"--verify {verify}: {listed} of {len(clips)} falls listed, {overlapping} in place")
        print(f"  {len(matched)} of {len(arguments.others)} others match: {', '.join(matched)}")


if __name__ == "__main__":
    main()
