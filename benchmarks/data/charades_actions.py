"""Turns Charades' action labels into queries, in the JSON Lines format of Charades-STA.

    python -m benchmarks.data.charades_actions CHARADES SENTENCES OUT.jsonl

CHARADES is the folder of Charades_v1_classes.txt and the CSV files. Only the videos of the
annotation file SENTENCES are kept, so that `data.test_every` and `data.hold_out` divide both files
alike. A query is an action's name, and its windows are all that action's times in the video.
`--every 5` keeps only the test videos of the fifth split.
"""

import argparse
import csv
import json
from collections.abc import Iterator
from pathlib import Path

from vidspan.datasets.annotations.reader import read_annotations


def queries(charades: Path, videos: set[str]) -> Iterator[dict[str, object]]:
    lines = (charades / "Charades_v1_classes.txt").read_text("utf-8").splitlines()
    names = dict(line.lower().split(" ", 1) for line in lines)
    for table in sorted(charades.glob("Charades_v1_*.csv")):
        for row in csv.DictReader(table.read_text("utf-8").splitlines()):
            if (video := row["id"]) not in videos:
                continue
            duration, windows = float(row["length"]), dict[str, list[list[float]]]()
            for action, start, end in map(str.split, filter(None, row["actions"].split(";"))):
                span = [float(start), min(float(end), duration)]  # many end after the video
                if span[0] < span[1]:
                    windows.setdefault(action, []).append(span)
            for action, spans in windows.items():
                name = names[action].removeprefix("someone is ")
                yield {
                    "qid": f"{video}-{action}",
                    "query": f"person {name}.",
                    "vid": video,
                    "duration": duration,
                    "relevant_windows": spans,
                }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    for name in ("charades", "sentences", "out"):
        parser.add_argument(name, type=Path)
    parser.add_argument("--every", type=int, default=1)
    given = parser.parse_args()
    videos = sorted({example.video for example in read_annotations(given.sentences)})
    found = list(queries(given.charades, set(videos[:: given.every])))
    given.out.write_text("".join(json.dumps(query) + "\n" for query in found), "utf-8")
    print(f"{len(found)} queries on {len({query['vid'] for query in found})} videos")


if __name__ == "__main__":
    main()
