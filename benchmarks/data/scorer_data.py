"""Gathers what the shipped scorer is fitted on, in one folder.

    python -m benchmarks.data.scorer_data VIDEOS DATA CAMERAS BUSY OUT

VIDEOS holds the questions' videos. DATA holds `web`, `cameras`, `reels` and `annotations`.
CAMERAS is the folder that `benchmarks.data.cameras` made from the training reels, and BUSY the
one that `benchmarks.data.busy` made. OUT/tracks.jsonl has the labels that are of single things,
which the networks cannot tell apart, and OUT/reels.jsonl those that are for the networks alone.
"""

import argparse
import json
import random
import string
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from itertools import groupby, islice
from pathlib import Path

import numpy as np

from benchmarks.common.questions import FOLDER, read_lines, read_videos
from vidspan.core.files import VIDEO_SUFFIXES
from vidspan.core.progress import stderr_progress
from vidspan.core.spans import as_spans
from vidspan.core.tracks import Kind
from vidspan.datasets.annotations.reader import read_annotations
from vidspan.encoders.model_ref import Encoders
from vidspan.library.extraction.extractor import Extractor
from vidspan.library.files.folders import locate

_HELD_OUT = 6  # the shipped network has not seen every sixth training reel
_CAPTIONS_PER_CLIP = 3
_OPENINGS, _BROAD_PER_VIDEO = 25, 10
_NONSENSE = 150  # queries
_PLAIN = {
    Kind.PERSON: [
        *("a person", "someone", "people", "a human", "anyone", "somebody is there"),
        *("a person is in view", "there is a person", "when is someone there?", "una persona"),
    ],
    Kind.VEHICLE: [
        *("a vehicle", "a car", "cars", "vehicles", "there is a vehicle", "a car is in view"),
        *("when is there a car?", "ein Auto"),
    ],
}
_LOOKS = {
    Kind.PERSON: [["a man", "a woman"], ["a person in dark clothes", "a person in light clothes"]],
    Kind.VEHICLE: [["a white car", "a black car", "a red car"], ["a car", "a van", "a motorcycle"]],
}
_SENTENCES = {
    "charades/charades_train_release.jsonl": 700,
    "qvhighlights/highlight_train_release.jsonl": 1000,
    "activitynet/train.json": 1700,
    "tacos/train.json": 600,
}


def labelled(videos: Path, data: Path, cameras: Path) -> Iterator[tuple[Path, list[dict]]]:
    """Yields each folder of videos with its labels."""
    sources = read_videos()
    questions = read_lines(FOLDER / "development.jsonl")
    yield videos, [question for question in questions if sources[question["vid"]].may_fit]
    for name in ("web", "cameras"):
        yield data / name / "dev", read_lines(data / name / "dev.jsonl")
    captions = read_lines(data / "reels" / "train.jsonl")
    openings, events = openings_by_caption(captions), read_lines(cameras.with_suffix(".jsonl"))
    yield cameras, [*events, *broad(events, openings)]
    captions = _first_captions(captions) + read_lines(data / "reels" / "train_absent.jsonl")
    reels = sorted({caption["vid"] for caption in captions})[::_HELD_OUT]
    captions = [caption for caption in captions if caption["vid"] in reels]
    yield data / "reels" / "train", [*captions, *broad(captions, openings)]


def more_reels(data: Path) -> list[dict]:
    """Half of the reels that the networks were first trained on, so that they are not forgotten."""
    captions = read_lines(data / "reels" / "train.jsonl")
    reels = sorted({caption["vid"] for caption in captions})[1::2]
    return _first_captions([caption for caption in captions if caption["vid"] in reels])


def _first_captions(captions: list[dict]) -> list[dict]:
    clips = groupby(captions, lambda caption: (caption["vid"], caption["relevant_windows"]))
    return [caption for _, own in clips for caption in islice(own, _CAPTIONS_PER_CLIP)]


def openings_by_caption(captions: list[dict]) -> dict[str, set[str]]:
    """For each caption, those of the commonest first two words that any of its clip's have."""
    firsts = [" ".join(caption["query"].lower().split()[:2]) for caption in captions]
    common = {words for words, _ in Counter(firsts).most_common(_OPENINGS)}
    clips = [(caption["vid"], str(caption["relevant_windows"])) for caption in captions]
    by_clip = defaultdict(set)
    for clip, words in zip(clips, firsts, strict=True):
        by_clip[clip] |= {words} & common
    return {caption["query"]: by_clip[clip] for caption, clip in zip(captions, clips, strict=True)}


def broad(labels: list[dict], openings: dict[str, set[str]]) -> Iterator[dict]:
    """Queries such as "a woman", which match weakly and often. Captions alone teach neither."""
    moments = defaultdict(lambda: defaultdict(set))
    for label in labels:
        for words in openings.get(label["query"], ()):
            moments[label["vid"], label["duration"]][words] |= set(
                map(tuple, label["relevant_windows"])
            )
    for (video, duration), by_words in moments.items():
        for words in sorted(by_words, key=lambda w: (-len(by_words[w]), w))[:_BROAD_PER_VIDEO]:
            if windows := sorted(by_words[words]):
                yield {
                    "query": words,
                    "vid": video,
                    "duration": duration,
                    "relevant_windows": windows,
                }


def by_detector(labels: list[dict], folder: Path) -> Iterator[dict]:
    """Asks each still camera for each kind of thing, and takes its tracks for the answer.

    Questions are seldom so plain, so they do not teach that each such track is a moment.
    """
    generator, extractor = random.Random(0), Extractor(Encoders.named(), progress=stderr_progress())
    videos = {label["vid"]: label for label in labels}
    for name, file in locate(videos, folder, VIDEO_SUFFIXES).items():
        video = extractor.video(file)
        regions, label = video.regions, videos[name]
        if np.diff(regions.shots).sum() < 0.99 * video.duration:
            continue
        known = {key: label[key] for key in ("vid", "duration", "scene") if key in label}
        for kind, phrases in _PLAIN.items():
            numbers = sorted(set(regions.tracks[regions.kinds == kind].tolist()))
            windows = as_spans([regions.extents[number] for number in numbers])
            for phrase in generator.sample(phrases, 8 if numbers else 2):
                yield known | {"query": phrase, "relevant_windows": windows.tolist()}
            # The encoder sorts the tracks by looks, which teaches only where such a moment ends.
            rivals = generator.choice(_LOOKS[kind])
            queries = np.array([query.embedding for query in extractor.queries(rivals)])
            crops = (regions.embeddings[regions.tracks == number] for number in numbers)
            best = np.array([(queries @ own.mean(axis=0)).argmax() for own in crops])
            for number in set(best.tolist()):
                own = windows[best == number].tolist()
                yield known | {"query": rivals[number], "relevant_windows": own}


def nonsense(labels: list[dict]) -> Iterator[dict]:
    """Random letters, asked of the videos of random labels, in which they have no answer."""
    generator = random.Random(0)
    for label in generator.sample(labels, _NONSENSE):
        lengths = [generator.randint(3, 10) for _ in range(generator.randint(1, 3))]
        words = ("".join(generator.choices(string.ascii_lowercase, k=length)) for length in lengths)
        video = {key: label[key] for key in ("vid", "duration", "scene") if key in label}
        yield video | {"query": " ".join(words), "relevant_windows": []}


def sentences(annotations: Path) -> Iterator[dict]:
    generator = random.Random(0)
    for file, count in _SENTENCES.items():
        for example in generator.sample(read_annotations(annotations / file), count):
            windows = example.windows.tolist()
            yield {"query": example.query, "vid": example.video, "relevant_windows": windows}


def write(path: Path, records: Iterable[dict]) -> None:
    lines = (json.dumps(record | {"qid": qid}) + "\n" for qid, record in enumerate(records))
    path.write_text("".join(lines))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    for name in ("videos", "data", "cameras", "busy", "out"):
        parser.add_argument(name, type=Path)
    arguments = parser.parse_args()
    (links := arguments.out / "videos").mkdir(parents=True)
    sources = list(labelled(arguments.videos, arguments.data, arguments.cameras))
    reels = more_reels(arguments.data)
    busy = read_lines(arguments.busy.with_suffix(".jsonl"))
    for folder, records in (
        *sources,
        (arguments.busy, busy),
        (arguments.data / "reels" / "train", reels),
    ):
        for file in locate((record["vid"] for record in records), folder, VIDEO_SUFFIXES).values():
            (links / file.name).symlink_to(file.absolute())
    labels = [record for _, records in sources for record in records]
    real = [one for folder, records in sources if folder != arguments.cameras for one in records]
    write(arguments.out / "labels.jsonl", [*labels, *nonsense(labels)])
    write(arguments.out / "reels.jsonl", reels)
    write(arguments.out / "tracks.jsonl", [*busy, *by_detector(real, links)])
    write(arguments.out / "sentences.jsonl", sentences(arguments.data / "annotations"))


if __name__ == "__main__":
    main()
