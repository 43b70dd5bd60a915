"""Prints labels of another convention: for each moment one query, and only the first half.

python -m benchmarks.data.halves ANNOTATIONS > halves.jsonl
"""

import argparse
import json
from pathlib import Path

from vidspan.datasets.annotations.reader import read_annotations


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("annotations", type=Path)
    examples = read_annotations(parser.parse_args().annotations)
    queries = {(e.video, *e.windows[0].tolist()): e.query for e in examples}
    for (video, start, end), query in queries.items():
        half = [start, (start + end) / 2]
        print(json.dumps({"query": query, "vid": video, "relevant_windows": [half]}))


if __name__ == "__main__":
    main()
