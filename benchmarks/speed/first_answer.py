"""Times a server's first answer from a new, long video, and scores the draft that gives it.

    python -m benchmarks.speed.first_answer VIDEOS ANNOTATIONS

The VIDEOS, which must be encoded alike, are joined into one. The baseline is the same video
encoded in order for the same share of the time.
"""

import argparse
import os
import tempfile
import time
from pathlib import Path

import numpy as np

from benchmarks.common.measuring import default_encoder
from benchmarks.data.footage import join
from benchmarks.speed.serving import serving, wait_for_indexing
from vidspan.core.files import VIDEO_SUFFIXES
from vidspan.core.spans import iou
from vidspan.datasets.annotations.reader import read_annotations
from vidspan.encoders.model_ref import Encoders
from vidspan.library.extraction.extractor import Extractor
from vidspan.library.files.folders import files_in
from vidspan.models.loading import load_grounder
from vidspan.streams.frames.draft import draft_video


def answer_times(video: Path) -> tuple[float, float]:
    """The seconds from its upload to the first answer, and to the end of its indexing."""
    with tempfile.TemporaryDirectory() as empty, serving(Path(empty)) as client:
        wait_for_indexing(client)
        began = time.perf_counter()
        client.post("videos", params={"name": video.name}, content=video.read_bytes())
        asked = {"query": "a man is talking", "min_score": 0}
        while not client.get("search", params=asked).raise_for_status().json()["moments"]:
            time.sleep(0.5)
        first = time.perf_counter() - began
        wait_for_indexing(client)
        return first, time.perf_counter() - began


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    for name in ("videos", "annotations"):
        parser.add_argument(name, type=Path)
    arguments, encoder = parser.parse_args(), default_encoder()
    with tempfile.TemporaryDirectory() as work:
        os.environ["VIDSPAN_HOME"], video = work, Path(work, "joined.mp4")
        starts = join(files_in(arguments.videos, VIDEO_SUFFIXES), video)
        first, last = answer_times(video)
        print(f"First answer after {first:.1f} s of {last:.1f}, or {first / last:.1%}", flush=True)
        whole = Extractor(Encoders.named()).video(video)
        ways = {
            "draft": draft_video(video, encoder, whole.duration, lambda seconds: None),
            "in order": whole.part(0, round(len(whole.times) * first / last)),
            "finished": whole,
        }
    # One sentence for each moment.
    examples = {(e.video, str(e.windows)): e for e in read_annotations(arguments.annotations)}
    queries = encoder.encode_queries([example.query for example in examples.values()])
    truths = [example.windows[0] + starts[example.video] for example in examples.values()]
    grounder = load_grounder(None)
    for name, features in ways.items():
        found = (grounder.ground(features, query, 5).spans for query in queries)
        overlaps = list(map(iou, truths, found))
        best, any_of_five = np.mean([(each[0] > 0, each.max() > 0) for each in overlaps], axis=0)
        print(
            f"{name}: {len(features.times)} frames; the best moment overlaps the true one for "
            f"{best:.1%} of {len(queries)} queries, and one of five for {any_of_five:.1%}; "
            f"mIoU {100 * np.mean([each[0] for each in overlaps]):.1f}"
        )


if __name__ == "__main__":
    main()
