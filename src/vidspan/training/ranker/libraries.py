"""Arranges labelled videos into libraries of several kinds of footage."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from vidspan.core.features import VideoFeatures, l2_normalise
from vidspan.core.spans import Floats, Indices, as_spans, between
from vidspan.datasets.example import Example
from vidspan.training.augment.joining import joined

_PER_TOPIC = 5  # moments


class Labelled(NamedTuple):
    """What the same sentences describe, once or several times in one video."""

    video: str
    windows: Floats
    sentences: list[str]


class Shelved(NamedTuple):
    """A video of a library."""

    features: VideoFeatures
    windows: Floats  # (windows, 2)
    moments: Indices  # (windows,): the number of each one's `Labelled`


def labelled_moments(examples: Sequence[Example]) -> list[Labelled]:
    sentences = defaultdict[tuple[str, bytes], list[str]](list)
    for example in examples:
        if example.windows is not None and len(example.windows):
            sentences[example.video, as_spans(example.windows).tobytes()].append(example.query)
    return [
        Labelled(video, as_spans(np.frombuffer(windows)), texts)
        for (video, windows), texts in sentences.items()
    ]


def libraries(
    moments: dict[int, Labelled], videos: dict[str, VideoFeatures]
) -> dict[str, list[Shelved]]:
    """The videos as they are, each moment as a clip, and lookalikes joined by topic."""
    by_video = defaultdict[str, list[int]](list)
    for number, moment in moments.items():
        by_video[moment.video] += [number] * len(moment.windows)
    whole = [
        Shelved(
            videos[name], np.vstack([moments[n].windows for n in dict.fromkeys(ns)]), np.array(ns)
        )
        for name, ns in by_video.items()
    ]
    # What happens before a still camera is no scene of its own.
    clips = {
        number: _clip(videos[moment.video], moment.windows[0])
        for number, moment in moments.items()
        if not len(videos[moment.video].regions.during(*moment.windows[0]).spans)
    }
    kinds = {
        "videos": whole,
        "clips": [_spliced([number], clips) for number in clips],
        "topics": [_spliced(group, clips) for group in _by_topic(clips)],
    }
    return {kind: library for kind, library in kinds.items() if len(library) > 1}


def _clip(video: VideoFeatures, window: Floats) -> VideoFeatures:
    first, stop = np.searchsorted(video.times, window)
    return video.part(first, stop) if first < stop else video.during(window)


def _by_topic(clips: dict[int, VideoFeatures]) -> Iterator[list[int]]:
    means = {number: l2_normalise(clip.embeddings.sum(axis=0)) for number, clip in clips.items()}
    while means:
        anchor = next(iter(means.values()))
        group = sorted(means, key=lambda number: -means[number] @ anchor)[:_PER_TOPIC]
        yield sorted(group, key=lambda number: clips[number].duration)  # not the anchor first
        for number in group:
            del means[number]


def _spliced(group: list[int], clips: dict[int, VideoFeatures]) -> Shelved:
    parts = [clips[number] for number in group]
    edges = np.cumsum([0.0, *(part.duration for part in parts)])
    return Shelved(joined(parts), between(edges), np.array(group))
