"""Indexes and searches some videos of the test split with vidspan and with vidxp, by default.

    python -m venv PEER && PEER/bin/pip install 'vidxp[scene]==0.4.0'
    PEER/bin/vidxp --data-dir DATA init && PEER/bin/vidxp --data-dir DATA prepare -m scene -y
    python -m benchmarks.accuracy.beside_vidxp VIDEOS PEER DATA [--every N]

VIDEOS is what `benchmarks.data.questions` made. Both use the same encoder. vidxp keeps a worker
with its model loaded, which is started before any search is timed.
"""

import argparse
import json
import statistics
import subprocess
import tempfile
import time
from functools import partial
from pathlib import Path

import numpy as np

import vidspan
from benchmarks.common.measuring import default_encoder, timed
from vidspan.core.files import VIDEO_SUFFIXES
from vidspan.core.spans import RIGHT_IOU, iou
from vidspan.datasets.annotations.reader import read_annotations
from vidspan.library.files.folders import locate
from vidspan.metrics.bootstrap import intervals

_QUESTIONS = Path(__file__).parents[1] / "questions" / "test.jsonl"
_TIMED_QUERIES = 5
# Runs many of its commands in one process, as each would otherwise spend seconds on imports.
_MANY_COMMANDS = """
import json, sys
from vidxp.cli import app
for arguments in json.load(sys.stdin):
    app(arguments, standalone_mode=False)
    print("\\f")
"""


def ask_peer(peer: Path, data: Path, *commands: list[object]) -> list[dict]:
    start = ["--data-dir", data, "--format", "json", "--quiet"]
    given = json.dumps([[*start, *command] for command in commands], default=str)
    program = [peer / "bin" / "python", "-c", _MANY_COMMANDS]
    done = subprocess.run(program, input=given, capture_output=True, text=True, check=True)
    return [json.loads(answer) for answer in done.stdout.split("\f")[:-1]]


def seconds_for(work: partial) -> float:
    began = time.perf_counter()
    work()
    return time.perf_counter() - began


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    for name in ("videos", "peer", "data"):
        parser.add_argument(name, type=Path)
    parser.add_argument("--every", type=int, default=3, help="take every nth video")
    arguments = parser.parse_args()
    examples, ask = read_annotations(_QUESTIONS), partial(ask_peer, arguments.peer, arguments.data)
    names = list(dict.fromkeys(example.video for example in examples))[:: arguments.every]
    files = locate(names, arguments.videos, VIDEO_SUFFIXES)
    examples = [one for one in examples if one.video in names and len(one.windows)]
    default_encoder()

    with tempfile.TemporaryDirectory() as home:
        run = partial(timed, "-m", "vidspan", VIDSPAN_HOME=home)
        ours, _ = run("index", *files.values())
        imported = ask(*(["media", "import", file] for file in files.values()))
        ids = {name: media["media_id"] for name, media in zip(files, imported, strict=True)}
        jobs = (["index", "create", media, "--modality", "scene"] for media in ids.values())
        theirs = seconds_for(partial(ask, *jobs))
        length = sum(media["duration_seconds"] for media in imported)
        print(f"Indexing {length:.0f} s in {len(ids)} videos: {ours:.0f} s against {theirs:.0f} s")

        searches = [["search", "scene", e.query, "--media-id", ids[e.video]] for e in examples]
        answers = ask(*searches)
        times = [
            (
                run("find", e.query, files[e.video], "--min-score", 0)[0],
                seconds_for(partial(ask, search)),
            )
            for e, search in zip(examples[:_TIMED_QUERIES], searches, strict=False)
        ]
        ours, theirs = map(statistics.median, zip(*times, strict=True))
        print(f"A query as a new process: {ours:.2f} s against {theirs:.2f} s", flush=True)
        ask(["jobs", "stop-worker"])

        library, rows = vidspan.Library(home, progress=False), []
        for example, answer in zip(examples, answers, strict=True):
            (own,) = library.search(example.query, within=files[example.video], top=1, min_score=0)
            other = answer["moments"][0]
            spans = np.array([[own.start, own.end], [other["start"], other["end"]]])
            rows.append([iou(span, example.windows).max() >= RIGHT_IOU for span in spans])
    right = 100 * np.array(rows, float)
    scenes = [example.scene or example.video for example in examples]
    ((low, high),) = intervals(-np.diff(right), np.ones(len(right)), scenes)
    ours, theirs = right.mean(axis=0)
    print(f"Right first, of {len(right)}: {ours:.1f}% against {theirs:.1f}%")
    print(f"The gain is between {low:.1f} and {high:.1f} points")


if __name__ == "__main__":
    main()
